//! One case at a time, for libFuzzer and for property tests.
