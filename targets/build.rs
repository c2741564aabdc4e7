//! Compiles the libraries that are preloaded into compilers, which this crate carries as bytes. Where one cannot work,
//! those are none.

use std::env::var;
use std::error::Error;
use std::process::Command;

fn compile(name: &str, works: bool) -> Result<(), Box<dyn Error>> {
    let (source, library) = (format!("preload/{name}.rs"), format!("{}/{name}.so", var("OUT_DIR")?));
    if !works {
        return Ok(std::fs::write(library, "")?);
    }
    let mut rustc = Command::new(var("RUSTC")?);
    rustc.args([&source, "--edition=2024", "--crate-type=cdylib", "-O", "-Cpanic=abort", "-Cstrip=symbols"]);
    rustc.args(["--target", &var("TARGET")?, "-o", &library]);
    rustc.args(var("RUSTC_LINKER").map(|path| format!("-Clinker={path}")));
    if rustc.status()?.success() { Ok(()) } else { Err(format!("{source} does not compile").into()) }
}

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=preload");
    println!("cargo::rerun-if-changed=src/coverage/protocol.rs");
    let target = var("TARGET")?;
    let has_glibc = target.ends_with("-linux-gnu");
    compile("fork_server", has_glibc)?;
    compile("coverage", has_glibc && target.starts_with("x86_64-"))
}
