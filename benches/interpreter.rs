//! The interpreter on a matmul with random weights, side by side with that of another `plumbline` binary.
//!
//! `cargo bench --bench interpreter [-- OTHER]`

use std::error::Error;
use std::path::Path;
use std::process::Command;

use rand::{Rng, SeedableRng};

/// Older binaries stop at their limit on twice as many multiply-adds.
const SIZES: [usize; 3] = [128, 128, 128];
/// The clock is coarse, so runs are repeated until they have taken this long.
const LEAST_SECONDS: f64 = 1.0;

/// A constant with random elements between -1 and 1.
fn weights(rows: usize, columns: usize, seed: u64) -> String {
    let mut random = rand::rngs::StdRng::seed_from_u64(seed);
    let bytes = (0..rows * columns).flat_map(|_| random.random_range(-1.0..1.0f32).to_le_bytes());
    format!("dense<\"0x{}\">", bytes.map(|byte| format!("{byte:02X}")).collect::<String>())
}

/// A program that computes `%c += %a * %b` with `body`, and returns the last row.
fn program(body: impl Fn(&str, &str, &str) -> String) -> String {
    let [m, k, n] = SIZES;
    let (a, b, c) = (format!("memref<{m}x{k}xf32>"), format!("memref<{k}x{n}xf32>"), format!("memref<{m}x{n}xf32>"));
    format!(
        "memref.global \"private\" constant @a : {a} = {}
         memref.global \"private\" constant @b : {b} = {}
         memref.global \"private\" @c : {c} = dense<0.0>
         func.func @main() -> vector<{n}xf32> {{
           %a = memref.get_global @a : {a}
           %b = memref.get_global @b : {b}
           %c = memref.get_global @c : {c}
           %zero = arith.constant 0 : index
           %one = arith.constant 1 : index
           %m = arith.constant {m} : index
           %k = arith.constant {k} : index
           %n = arith.constant {n} : index
           {}
           %last = arith.subi %m, %one : index
           %row = vector.load %c[%last, %zero] : {c}, vector<{n}xf32>
           return %row : vector<{n}xf32>
         }}",
        weights(m, k, 1),
        weights(k, n, 2),
        body(&a, &b, &c)
    )
}

fn matmul(a: &str, b: &str, c: &str) -> String {
    format!("linalg.matmul ins(%a, %b : {a}, {b}) outs(%c : {c})")
}

fn loops(a: &str, b: &str, c: &str) -> String {
    format!(
        "scf.for %i = %zero to %m step %one {{
           scf.for %j = %zero to %n step %one {{
             scf.for %l = %zero to %k step %one {{
               %x = memref.load %a[%i, %l] : {a}
               %y = memref.load %b[%l, %j] : {b}
               %z = memref.load %c[%i, %j] : {c}
               %product = arith.mulf %x, %y : f32
               %sum = arith.addf %z, %product : f32
               memref.store %sum, %c[%i, %j] : {c}
             }}
           }}
         }}"
    )
}

/// The CPU seconds of the children that have been waited for, which are at field 15 of `stat`.
fn cpu_seconds() -> Result<f64, Box<dyn Error>> {
    let stat = std::fs::read_to_string("/proc/self/stat")?;
    let ticks: f64 = stat.split(' ').skip(15).take(2).map(str::parse::<f64>).sum::<Result<_, _>>()?;
    Ok(ticks / rustix::param::clock_ticks_per_second() as f64)
}

/// The CPU seconds of one `plumbline run`, and what it prints.
fn measure(binary: &str, file: &Path) -> Result<(f64, Vec<u8>), Box<dyn Error>> {
    let (start, mut runs) = (cpu_seconds()?, 0.0);
    loop {
        let output = Command::new(binary).arg("run").arg(file).output()?;
        if !output.status.success() {
            return Err(format!("{binary}: {}", String::from_utf8_lossy(&output.stderr)).into());
        }
        runs += 1.0;
        let seconds = cpu_seconds()? - start;
        if seconds >= LEAST_SECONDS {
            return Ok((seconds / runs, output.stdout));
        }
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let other = std::env::args().skip(1).find(|arg| !arg.starts_with('-'));
    let folder = tempfile::tempdir()?;
    let file = folder.path().join("matmul.mlir");
    for (name, text) in [("linalg.matmul", program(matmul)), ("loops", program(loops))] {
        std::fs::write(&file, text)?;
        let (seconds, printed) = measure(env!("CARGO_BIN_EXE_plumbline"), &file)?;
        let each = 1e9 * seconds / SIZES.iter().product::<usize>() as f64;
        println!("{name}: {seconds:.3} s, {each:.1} ns for each multiply-add");
        if let Some(other) = &other {
            let (theirs, expected) = measure(other, &file)?;
            if printed != expected {
                return Err(format!("{other} computes another result").into());
            }
            println!("  {:.0} times as fast as the {theirs:.3} s of {other}", theirs / seconds);
        }
    }
    Ok(())
}
