//! How the tests use one unknown dialect: its programs, and the passes that they run.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use plumbline_generators::{Likelihood, is_test_pass, lowering_likelihood};
use plumbline_ir::adapters::{unknown_dialects, with_plain_functions};
use plumbline_ir::{Module, Pass};
use plumbline_targets::Info;

use crate::input::seeds::SeedFile;

/// A pass is tried on this many of a dialect's programs.
const SAMPLES: usize = 12;
/// The most passes that are tried for one dialect.
const CANDIDATES: usize = 24;

struct Example<'s> {
    program: &'s Module,
    file: &'s SeedFile,
    /// How many unknown dialects it has.
    dialects: usize,
}

pub(super) struct Usage<'s> {
    pub dialect: String,
    /// In the order of their files.
    examples: Vec<Example<'s>>,
}

pub(super) struct Candidate {
    /// With the options that a test gives it.
    pub pass: Pass,
    pub likelihood: Likelihood,
}

fn form_in<'s>(file: &'s SeedFile, name: &str) -> Option<&'s Pass> {
    file.pipelines.iter().flat_map(|pipeline| &pipeline.passes).find(|pass| pass.name == name)
}

/// Of the programs with few other dialects, the smaller ones.
fn sample(mut examples: Vec<&Example<'_>>) -> Vec<Module> {
    let fewest = examples.iter().map(|example| example.dialects).min().unwrap_or(0);
    examples.retain(|example| example.dialects <= fewest + 1 && !example.program.counted_ops().is_empty());
    examples.sort_by_cached_key(|example| example.program.counted_ops().len());
    examples.truncate(SAMPLES.max(examples.len() * 3 / 4));
    let spread = examples.iter().step_by(examples.len().div_ceil(SAMPLES).max(1));
    spread.map(|example| with_plain_functions(example.program).into_owned()).collect()
}

impl<'s> Usage<'s> {
    pub fn of_each_dialect(seeds: &'s [SeedFile]) -> Vec<Usage<'s>> {
        let mut by_dialect = BTreeMap::<String, Vec<Example<'s>>>::new();
        for (file, program) in seeds.iter().flat_map(|file| file.programs.iter().map(move |program| (file, program))) {
            let unknown = unknown_dialects(program);
            for dialect in &unknown {
                by_dialect.entry(dialect.clone()).or_default().push(Example { program, file, dialects: unknown.len() });
            }
        }
        by_dialect.into_iter().map(|(dialect, examples)| Usage { dialect, examples }).collect()
    }

    pub fn sample(&self) -> Vec<Module> {
        sample(self.examples.iter().collect())
    }

    /// A sample of the programs whose files run the pass.
    pub fn tests_of(&self, pass: &Pass) -> Vec<Module> {
        sample(self.examples.iter().filter(|example| form_in(example.file, &pass.name).is_some()).collect())
    }

    /// The likeliest first.
    pub fn candidates(&self, info: &Info) -> Vec<Candidate> {
        let mut files: Vec<&SeedFile> = self.examples.iter().map(|example| example.file).collect();
        files.dedup_by(|one, other| std::ptr::eq(*one, *other));
        let mut candidates = Vec::new();
        for name in info.passes.keys().filter(|name| !is_test_pass(name)) {
            let forms: Vec<&Pass> = files.iter().filter_map(|file| form_in(file, name)).collect();
            if let Some(likelihood) = lowering_likelihood(name, &self.dialect, forms.len(), files.len()) {
                let pass = forms.first().map_or_else(|| Pass::new(name, ""), |&pass| pass.clone());
                candidates.push(Candidate { pass, likelihood });
            }
        }
        candidates.sort_by_key(|candidate| Reverse(candidate.likelihood));
        candidates.truncate(CANDIDATES);
        candidates
    }
}
