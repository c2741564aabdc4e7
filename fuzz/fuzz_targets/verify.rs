#![no_main]

use plumbline_campaign::harness::builtin::Verify;

libfuzzer_sys::fuzz_target!(|case: Verify| {
    case.check(plumbline_fuzz::FAULTS).unwrap();
});
