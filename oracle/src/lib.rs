//! The reference interpreter of plumbline, and the comparison of its results.
