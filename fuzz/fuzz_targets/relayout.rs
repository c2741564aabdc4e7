#![no_main]

use plumbline_campaign::harness::builtin::Relayout;

libfuzzer_sys::fuzz_target!(|case: Relayout| {
    case.check(plumbline_fuzz::FAULTS).unwrap();
});
