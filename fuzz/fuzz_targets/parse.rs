#![no_main]

use plumbline_campaign::harness::builtin::Text;

libfuzzer_sys::fuzz_target!(|text: Text| {
    text.check().unwrap();
});
