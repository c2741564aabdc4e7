//! `--mutate`: the user's own files, as programs to start from.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use plumbline_generators::is_test_pass;
use plumbline_ir::{Module, Op, Pass, Pipeline, verify};
use plumbline_targets::Target;

use super::files::{self, File};
use crate::{Error, Result};

/// A variation of a larger function would mostly repeat the same work.
const MOST_OPS: usize = 400;

/// One file's functions, each in a module with the symbols that it needs.
pub(crate) struct SeedFile {
    pub programs: Vec<Module>,
    /// One for each of its `RUN` lines that names passes of the target.
    pub pipelines: Vec<Pipeline>,
}

/// How many functions there are to start from, and how many pieces of the files could not be read.
#[derive(Clone, Copy, Debug, Default)]
pub struct SeedCounts {
    pub functions: usize,
    pub unreadable: usize,
}

/// The function first, and public, so that no pass drops it.
fn with_what_it_uses(function: &Op, symbols: &BTreeMap<&str, &Op>, empty: &Module) -> Option<Module> {
    let (mut module, mut names) = (empty.clone(), BTreeSet::from_iter(function.symbol()));
    module.ops.push(function.clone());
    module.ops[0].remove_attr("sym_visibility");
    while module.counted_ops().len() <= MOST_OPS {
        let used = module.used_symbols().into_iter().filter_map(|name| symbols.get_key_value(name));
        let new: Vec<Op> = used.filter(|(name, _)| names.insert(name)).map(|(_, &op)| op.clone()).collect();
        if new.is_empty() {
            return Some(module).filter(|module| verify(module).violations.is_empty());
        }
        module.ops.extend(new);
    }
    None
}

/// A file is data, so of a `RUN` line only the names of passes are taken.
fn run_lines(text: &str, target: &dyn Target) -> Vec<Pipeline> {
    let is_pass = |name: &&str| target.info().passes.contains_key(*name) && !is_test_pass(name);
    let pipeline = |command: &str| {
        let words =
            command.split(|c: char| !c.is_ascii_alphanumeric() && c != '-').map(|word| word.trim_start_matches('-'));
        Pipeline::from(words.filter(is_pass).map(|name| Pass::new(name, "")).collect::<Vec<_>>())
    };
    let commands = text.lines().filter_map(|line| line.split_once("// RUN:")?.1.split("FileCheck").next());
    commands.map(pipeline).filter(|pipeline| !pipeline.is_empty() && target.check_pipeline(pipeline).is_ok()).collect()
}

/// A test folder also holds files that are invalid on purpose, so those are counted and left out.
pub(crate) fn load(target: &dyn Target, paths: &[PathBuf]) -> Result<(Vec<SeedFile>, SeedCounts)> {
    let (mut seeds, mut count) = (Vec::new(), SeedCounts::default());
    for path in files::cases_at(paths)? {
        let (file, mut programs) = (File::read(&path)?, Vec::new());
        for piece in file.pieces() {
            let mut empty = match file.parse(&piece, Some(target)) {
                Err(Error::Unreadable(_)) => {
                    count.unreadable += 1;
                    continue;
                }
                parsed => parsed?,
            };
            let mut module = Module::default();
            std::mem::swap(&mut module.ops, &mut empty.ops);
            let symbols = module.ops.iter().filter_map(|op| Some((op.symbol()?, op))).collect();
            programs.extend(module.functions().filter_map(|function| with_what_it_uses(function, &symbols, &empty)));
        }
        count.functions += programs.len();
        if !programs.is_empty() {
            seeds.push(SeedFile { programs, pipelines: run_lines(file.source.text(), target) });
        }
    }
    match paths.first() {
        Some(path) if seeds.is_empty() => {
            Err(Error::Usage(format!("{} holds no well-typed function to start from", path.display())))
        }
        _ => Ok((seeds, count)),
    }
}
