/// The faults of the built-in compiler that this build's features switch on.
pub const FAULTS: &[&str] = include!(concat!(env!("OUT_DIR"), "/faults.rs"));
