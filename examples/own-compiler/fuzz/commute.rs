#![no_main]

use plumbline_campaign::harness::Case;

libfuzzer_sys::fuzz_target!(|case: Case<own_compiler::Commute>| {
    case.check().unwrap();
});
