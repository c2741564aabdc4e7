#![no_main]

use plumbline_campaign::harness::builtin::Lower;

libfuzzer_sys::fuzz_target!(|case: Lower| {
    case.check(plumbline_fuzz::FAULTS).unwrap();
});
