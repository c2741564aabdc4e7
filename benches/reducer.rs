//! Whether the reducer takes time in proportion to a program's functions and blocks. No compiler runs.
//!
//! `cargo bench --bench reducer`

use std::error::Error;

use plumbline_ir::Attr;
use plumbline_reducer::{Case, Predicate, reduce};

/// The ops of one function or one block.
const PART: usize = 10;

/// Fails while the program has all these ops.
struct Has(&'static [&'static str]);

impl Predicate for Has {
    fn first_failing(&mut self, candidates: &[Case]) -> Option<usize> {
        candidates
            .iter()
            .map(|case| case.module.op_names())
            .position(|names| self.0.iter().all(|it| names.contains(it)))
    }
}

/// A chain from `%x{part}` to `%y{part}`. The ops that matter are in the parts at a third and at two thirds.
fn chain(part: usize, parts: usize, length: usize) -> String {
    let name = |at: usize| match at {
        0 => format!("%x{part}"),
        _ if at == length => format!("%y{part}"),
        _ => format!("%v{part}_{at}"),
    };
    let kind = |at: usize| match at {
        1 if part == parts / 3 => "muli",
        1 if part == 2 * parts / 3 => "subi",
        _ => "xori",
    };
    (0..length).map(|at| format!("{} = arith.{} {}, %x{part} : i32\n", name(at + 1), kind(at), name(at))).collect()
}

fn function(part: usize, parts: usize, visibility: &str, calls_next: bool) -> String {
    let end = match calls_next && part + 1 < parts {
        true => format!("%r = call @f{}(%y{part}) : (i32) -> i32\nreturn %r : i32", part + 1),
        false => format!("return %y{part} : i32"),
    };
    format!("func.func {visibility} @f{part}(%x{part}: i32) -> i32 {{\n{}{end}\n}}\n", chain(part, parts, PART - 1))
}

fn main_function(body: String, result: &str) -> String {
    format!("func.func @main(%x0: i32, %c: i1) -> i32 {{\n{body}return {result} : i32\n}}\n")
}

fn separate_functions(parts: usize) -> String {
    (0..parts).map(|part| function(part, parts, "", false)).collect()
}

fn called_functions(parts: usize) -> String {
    let calls = (0..parts).map(|part| format!("%x{} = call @f{part}(%x{part}) : (i32) -> i32\n", part + 1));
    let functions: String = (0..parts).map(|part| function(part, parts, "private", false)).collect();
    functions + &main_function(calls.collect(), &format!("%x{parts}"))
}

fn nested_calls(parts: usize) -> String {
    let functions: String = (0..parts).map(|part| function(part, parts, "private", true)).collect();
    functions + &main_function("%r = call @f0(%x0) : (i32) -> i32\n".to_owned(), "%r")
}

fn blocks(parts: usize) -> String {
    let block = |part: usize| {
        let (ops, next) = (chain(part, parts, PART - 2), part + 1);
        let branch = format!("cf.cond_br %c, ^side{part}, ^next{part}(%y{part} : i32)");
        format!("{ops}{branch}\n^side{part}:\ncf.br ^next{part}(%x{part} : i32)\n^next{part}(%x{next}: i32):\n")
    };
    main_function((0..parts).map(block).collect(), &format!("%x{parts}"))
}

/// The first field of `schedstat` is the nanoseconds on a processor.
fn cpu_seconds() -> Result<f64, Box<dyn Error>> {
    let stat = std::fs::read_to_string("/proc/thread-self/schedstat")?;
    Ok(stat.split(' ').next().unwrap_or_default().parse::<f64>()? / 1e9)
}

/// The CPU seconds that a reduction takes, and the ops that it leaves.
fn measure(text: &str, times: u32) -> Result<(f64, usize), Box<dyn Error>> {
    let mut case = Case { module: plumbline_ir::parse(text)?, ..Case::default() };
    if case.module.function("main").is_some() {
        (case.entry, case.args) = (Some("main".to_owned()), vec![Attr::i32(1), Attr::bool(true)]);
    }
    let start = cpu_seconds()?;
    let mut left = 0;
    for _ in 0..times {
        left = reduce(case.clone(), &mut Has(&["arith.muli", "arith.subi"])).module.counted_ops().len();
    }
    Ok(((cpu_seconds()? - start) / f64::from(times), left))
}

fn main() -> Result<(), Box<dyn Error>> {
    type Program = fn(usize) -> String;
    let programs: [(&str, Program); 4] = [
        ("separate functions", separate_functions),
        ("functions that one calls", called_functions),
        ("a chain of calls", nested_calls),
        ("blocks", blocks),
    ];
    let only = std::env::args().skip(1).find(|arg| !arg.starts_with('-')).unwrap_or_default();
    println!("| Ops in | 1,000 ops | 30,000 ops | Ratio | Ops left |\n|---|--:|--:|--:|--:|");
    for (name, program) in programs.into_iter().filter(|(name, _)| name.contains(&only)) {
        let ((small, _), (large, left)) = (measure(&program(1000 / PART), 5)?, measure(&program(30_000 / PART), 1)?);
        println!("| {name} | {small:.3} s | {large:.3} s | {:.0} | {left} |", large / small);
    }
    Ok(())
}
