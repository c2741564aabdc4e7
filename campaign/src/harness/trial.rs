//! One case that was drawn from a fuzzer's bytes, and its judgement.

use std::fmt;
use std::time::{Duration, Instant};

use arbitrary::Unstructured;
use plumbline_generators::{Generator, Profile, Program, entropy};
use plumbline_ir::{Literal, Pipeline};
use plumbline_reports::Header;
use plumbline_targets::Target;

use crate::input::Options;
use crate::judge::{Call, Claim, Preserving, Route, Subject};
use crate::triage::{Failing, blame_and_reduce, write_up};

/// A fuzzer that shrinks its input meets the same bug hundreds of times.
const REDUCTION: Duration = Duration::from_secs(1);
/// How many bytes of choices one byte of a fuzzer's input stands for, and the most that are made up.
const STRETCH: usize = 32;
const ENOUGH_BYTES: usize = 4096;

/// How a case that showed no bug ended.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    Passed,
    /// It could not be judged, for this reason.
    Skipped(String),
}

/// What went wrong, followed by a reduced program that shows it, as a case file.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Bug(pub(super) String);

/// `unwrap` should print the program, and not one long escaped line.
impl fmt::Debug for Bug {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

pub(crate) struct Trial {
    /// `None` when no program came of the bytes.
    pub subject: Option<Subject>,
    pub pipeline: Pipeline,
}

/// A profile, and the bytes for its program. They take hundreds of draws, and libFuzzer's inputs stay shorter than that
/// for a long time. So the first bytes seed the profile and a filler, which grows and shrinks with the input.
fn stretched(u: &mut Unstructured<'_>, generator: &Generator) -> (Profile, Vec<u8>) {
    let seed = u.arbitrary::<u32>().unwrap_or(0).into();
    let profile = generator.profile(&mut Unstructured::new(&entropy(&[seed, 0], ENOUGH_BYTES)));
    let own = u.bytes(u.len()).unwrap_or_default();
    let filler = entropy(&[seed, 1], (own.len() * STRETCH).min(ENOUGH_BYTES));
    (profile, [own, filler.get(own.len()..).unwrap_or_default()].concat())
}

impl Trial {
    pub fn well_typed(u: &mut Unstructured<'_>, generator: &Generator, pipeline: Pipeline) -> Trial {
        let (profile, bytes) = stretched(u, generator);
        let u = &mut Unstructured::new(&bytes);
        let subject = generator.program(u, &profile).ok().map(|program| Subject::generated(program, 0));
        Trial { subject, pipeline }
    }

    /// A mutant or, one time in four, its twin.
    pub fn for_verifier(u: &mut Unstructured<'_>, generator: &Generator) -> Trial {
        let (twin, (profile, bytes)) = (u.ratio(3, 4) == Ok(false), stretched(u, generator));
        let subject = generator.mutant(&mut Unstructured::new(&bytes), &profile.for_verifiers()).ok().map(|mutant| {
            let (module, claim) = if twin {
                (mutant.twin, Claim::WellTyped)
            } else {
                (mutant.module, Claim::Breaks(mutant.violation.into()))
            };
            Subject::uncalled(module, claim)
        });
        Trial { subject, pipeline: Pipeline::default() }
    }

    pub fn judge(&self, target: &dyn Target) -> Result<Verdict, Bug> {
        let Some(subject) = &self.subject else { return Ok(Verdict::Skipped("not-generated".to_owned())) };
        let (judge, trouble) =
            (Options::default().judge(target, Preserving::All), |error: crate::Error| Bug(error.to_string()));
        let mut judgement = judge.alone(subject, Route::Passes(&self.pipeline)).map_err(trouble)?;
        let Some(failure) = judgement.failures.pop() else {
            return Ok(judgement.skip.map_or(Verdict::Passed, |skip| Verdict::Skipped(skip.to_string())));
        };
        let failing = Failing::new(&subject.module, &self.pipeline, failure);
        let failing = blame_and_reduce(judge, failing, Instant::now() + REDUCTION).map_err(trouble)?;
        let mut header = write_up::header("", &failing, target.info());
        (header.id, header.affects) = (None, Vec::new());
        Err(Bug(format!("{}: {}\n\n{header}{}", failing.failure.kind, failing.failure.message, failing.case.module)))
    }
}

impl fmt::Debug for Trial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        /// Longer inputs would bury the program, and `check` picks its own.
        const LONGEST_INPUT: usize = 2000;
        let Some(subject) = &self.subject else { return f.write_str("// no program came of these bytes") };
        let mut header = Header::default();
        header.passes = Some(self.pipeline.to_string());
        if let Claim::Breaks(violation) = &subject.claim {
            header.rule = Some(violation.name());
        }
        if let Some(Call { inputs, .. }) = subject.calls.first().filter(|call| call.entry == Program::ENTRY) {
            let args: Vec<String> = inputs.sets.iter().take(1).flatten().map(|arg| Literal(arg).to_string()).collect();
            header.args = if args.concat().len() <= LONGEST_INPUT { args } else { Vec::new() };
        }
        write!(f, "{header}{}", subject.module)
    }
}
