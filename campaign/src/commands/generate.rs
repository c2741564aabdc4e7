//! `plumbline generate`: programs as a target spells them.

use arbitrary::Unstructured;
use plumbline_generators::{Generator, Learner, entropy, learned_mutant};
use plumbline_ir::registry::Registry;
use plumbline_ir::{Module, Pipeline};
use plumbline_targets::{Batch, Goal, Outcome, Target};

use crate::input::{Wanted, definitions};
use crate::{Error, Result};

/// Gives `each` the text of `count` programs as the target spells them, until it returns false.
pub fn generate(
    target: &dyn Target,
    wanted: &Wanted,
    ill_typed: bool,
    seed: u64,
    count: u64,
    mut each: impl FnMut(&str) -> bool,
) -> Result<()> {
    let (mut registry, mut examples) = (Registry::default(), Vec::new());
    // Unless asked for more, it prints programs that are well-typed for certain.
    if !(wanted.is_empty() && wanted.defs.is_empty()) {
        examples = definitions::load(target, wanted, &mut registry, |_| {})?;
    }
    let generator = wanted.generator_beside(&registry, target)?;
    let learner = wanted.learner(registry).with_examples(examples);
    if learner.dialects().next().is_some() {
        return Described { target, generator, learner, ill_typed }.generate(seed, count, each);
    }
    let nothing = |_| nothing();
    for number in 0..count {
        let profile = generator.profile(&mut Unstructured::new(&entropy(&[seed, number, 0], 4096)));
        let (note, module) = if ill_typed {
            let mutant =
                generator.persist(&[seed, number, 1], &profile.for_verifiers(), Generator::mutant).map_err(nothing)?;
            (format!("// rule: {}\n", mutant.violation.name()), mutant.module)
        } else {
            (
                String::new(),
                generator.persist(&[seed, number, 1], &profile, Generator::program).map_err(nothing)?.module,
            )
        };
        if !each(&format!("{note}{}", generator.text(&module))) {
            break;
        }
    }
    Ok(())
}

fn nothing() -> Error {
    Error::Usage("no program came of these dialects and ops".to_owned())
}

/// Programs of described ops. Only the target can say which are valid, so each is shown to its verifier.
struct Described<'t> {
    target: &'t dyn Target,
    generator: Generator,
    learner: Learner,
    ill_typed: bool,
}

impl Described<'_> {
    fn generate(mut self, seed: u64, mut count: u64, mut each: impl FnMut(&str) -> bool) -> Result<()> {
        const MOST_BARREN_ROUNDS: usize = 20;
        let (mut round, mut barren) = (0, 0);
        while count > 0 {
            let texts = self.round(seed, round)?;
            (round, barren) = (round + 1, if texts.is_empty() { barren + 1 } else { 0 });
            if barren == MOST_BARREN_ROUNDS {
                return Err(nothing());
            }
            for text in texts {
                if count == 0 || !each(&text) {
                    return Ok(());
                }
                count -= 1;
            }
        }
        Ok(())
    }

    /// Probes some ops of one dialect, and gives programs that chain those that were accepted.
    fn round(&mut self, seed: u64, round: u64) -> Result<Vec<String>> {
        const PROGRAMS: usize = 16;
        let bytes = entropy(&[seed, round], 1 << 18);
        let u = &mut Unstructured::new(&bytes);
        let dialects: Vec<String> = self.learner.dialects().map(|(dialect, _)| dialect.to_owned()).collect();
        let dialect = u.choose(&dialects).map_err(|_| nothing())?;
        let ops = self.learner.unsettled(u, dialect).into_iter().take(PROGRAMS);
        let probes = ops.filter_map(|(op, _)| self.learner.probe(u, &self.generator, &op)).collect();
        self.accepted(probes)?;
        let swarm = self.learner.swarm(u, dialect);
        let programs = (0..PROGRAMS).filter_map(|_| self.learner.program(u, &self.generator, &swarm));
        let mut texts = Vec::new();
        for program in self.accepted(programs.filter(Module::has_described_ops).collect())? {
            if !self.ill_typed {
                texts.push(self.generator.text(&program));
            } else if let Ok(mutant) = learned_mutant(u, &program) {
                texts.push(format!("// rule: {}\n{}", mutant.breach.name(), self.generator.text(&mutant.module)));
            }
        }
        Ok(texts)
    }

    fn accepted(&mut self, programs: Vec<Module>) -> Result<Vec<Module>> {
        let (pipeline, timeout) = (&Pipeline::default(), self.target.info().speed.timeout());
        let batch =
            Batch { programs: &Vec::from_iter(&programs), pipeline, goal: Goal::Reject, timeout, deadline: None };
        let (outcomes, mut accepted) = (self.target.compile(&batch)?, Vec::new());
        for (program, outcome) in programs.into_iter().zip(outcomes) {
            match outcome {
                Outcome::Accepted => accepted.push(program),
                Outcome::Rejected(diagnostic) => _ = self.learner.refused(&program, &diagnostic.message),
                Outcome::Lacks(what) => self.learner.lacks(&what),
                _ => {}
            }
        }
        self.learner.accepted(&Vec::from_iter(&accepted));
        Ok(accepted)
    }
}
