//! Compiles the fork server, which the library carries as bytes. Where it cannot work, those are none.

use std::env::var;
use std::error::Error;
use std::process::Command;

const SOURCE: &str = "preload/fork_server.rs";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=preload");
    let (target, library) = (var("TARGET")?, var("OUT_DIR")? + "/fork_server.so");
    if !target.ends_with("-linux-gnu") {
        return Ok(std::fs::write(library, "")?);
    }
    let mut rustc = Command::new(var("RUSTC")?);
    rustc.args([SOURCE, "--edition=2024", "--crate-type=cdylib", "-O", "-Cpanic=abort", "-Cstrip=symbols"]);
    rustc.args(["--target", &target, "-o", &library]).args(var("RUSTC_LINKER").map(|path| format!("-Clinker={path}")));
    if rustc.status()?.success() { Ok(()) } else { Err(format!("{SOURCE} does not compile").into()) }
}
