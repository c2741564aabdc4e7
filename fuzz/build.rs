//! Writes out the features that are on, each of which names a fault.

use std::env::var;

fn main() {
    let features = var("CARGO_CFG_FEATURE").unwrap_or_default();
    let faults: Vec<&str> = features.split_terminator(',').collect();
    std::fs::write(var("OUT_DIR").unwrap() + "/faults.rs", format!("&{faults:?}")).unwrap();
}
