//! From what the tool did with each program to an [`Outcome`].
//!
//! A failure is explained by running again, not by reading its message: without the passes, to see whether the input
//! is to blame, and without the verifier, to see whether the output is.

use plumbline_ir::{Module, Pass, Pipeline};

use super::batch::{GROUP, Job};
use super::tool::Answer;
use super::trace::Trace;
use super::{Mlir, lacks, schedules};
use crate::budget::{Time, has_passed};
use crate::{Batch, Complaints, Crash, Diagnostic, Goal, Outcome, TargetError};

const UNVERIFIED: &[&str] = &["--verify-each=false"];
const NO_REASON: &str = "it failed without a message";

impl Mlir {
    pub(super) fn job<'a>(&'a self, pipeline: &'a Pipeline, flags: &'a [&'a str], time: Time) -> Job<'a> {
        let Time { timeout, deadline } = time;
        let group_timeout = self.info.patience.unwrap_or(timeout);
        Job { tool: &self.tool, pipeline, flags, timeout, group_timeout, deadline, trace: None }
    }

    /// Each program as the tool spells it, or the name of an op that it cannot.
    pub(super) fn spell(&self, programs: &[&Module]) -> Result<Vec<Result<String, String>>, TargetError> {
        let mut dialects = Vec::new();
        for program in programs {
            program.walk(&mut |op| match op.kind() {
                Some(kind) if !dialects.contains(&kind.dialect()) => dialects.push(kind.dialect()),
                _ => {}
            });
        }
        let spelling = self.probe_spelling(&dialects, false)?;
        let spell = |program: &&Module| {
            let text = spelling.spell(program)?.to_string();
            // MLIR 16 runs the pipeline of a crash reproducer unasked, wherever its parser may find one.
            if self.major < 17 && text.contains("mlir_reproducer") {
                Err("mlir_reproducer".to_owned())
            } else {
                Ok(text)
            }
        };
        Ok(programs.iter().map(spell).collect())
    }

    /// Each program as the tool is to get it, or its outcome if it cannot be given.
    pub(super) fn texts(&self, batch: &Batch<'_>) -> Result<Vec<Result<String, Outcome>>, TargetError> {
        let runs_schedule = batch.goal == Goal::Compile && batch.pipeline.runs_schedule();
        let may_run = |pass: &Pass| self.check_names(&vec![pass.clone()].into()).is_ok();
        let text = |(program, spelled): (&&Module, Result<String, String>)| {
            if runs_schedule && let Some(objection) = schedules::objection(program, &may_run) {
                return Err(Outcome::Refused(objection.into()));
            }
            spelled.map_err(Outcome::Lacks)
        };
        Ok(batch.programs.iter().zip(self.spell(batch.programs)?).map(text).collect())
    }

    /// `spelled` are the batch's [`Mlir::texts`]. Only their first runs are traced, and not those that explain a failure.
    pub(super) fn outcomes(
        &self,
        batch: &Batch<'_>,
        spelled: &[Result<String, Outcome>],
        trace: Option<&Trace<'_>>,
    ) -> Result<Vec<Outcome>, TargetError> {
        let texts: Vec<&str> = spelled.iter().flatten().map(String::as_str).collect();
        let pipeline = if batch.goal == Goal::Compile { self.anchored(batch.pipeline)? } else { Pipeline::default() };
        let group = if batch.goal == Goal::Reject { 1 } else { trace.map_or(GROUP, Trace::group_size) };
        let answers = Job { trace, ..self.job(&pipeline, &[], batch.time()) }.run(&texts, group)?;
        let mut outcomes = match batch.goal {
            Goal::Verify | Goal::Reject => self.verdicts(&texts, answers, batch.time())?,
            Goal::Compile => self.explained(&texts, answers, &pipeline, batch.time())?,
        }
        .into_iter();
        let outcome = |text: &Result<String, Outcome>| match text {
            Ok(_) => outcomes.next(),
            Err(outcome) => Some(outcome.clone()),
        };
        Ok(spelled.iter().filter_map(outcome).collect())
    }

    pub(super) fn earliest_crash(&self, batch: &Batch<'_>) -> Result<Option<(usize, Crash)>, TargetError> {
        let spelled = self.texts(&Batch { goal: Goal::Compile, ..*batch })?;
        let (places, texts): (Vec<usize>, Vec<&str>) =
            spelled.iter().enumerate().filter_map(|(at, text)| Some((at, text.as_deref().ok()?))).unzip();
        let crash = self.job(&self.anchored(batch.pipeline)?, &[], batch.time()).first_crash(&texts)?;
        Ok(crash.map(|(at, crash)| (places[at], crash)))
    }

    fn verify(&self, texts: &[&str], group: usize, time: Time) -> Result<Vec<Outcome>, TargetError> {
        self.verdicts(texts, self.job(&Pipeline::default(), &[], time).run(texts, group)?, time)
    }

    /// The outcomes of a run without passes.
    fn verdicts(&self, texts: &[&str], answers: Vec<Answer>, time: Time) -> Result<Vec<Outcome>, TargetError> {
        let none = Pipeline::default();
        let job = self.job(&none, &[], time);
        let outcome = |(answer, text): (Answer, &&str)| {
            let answer = if answer == Answer::Failed(None) && texts.len() > 1 { job.alone(text)? } else { answer };
            Ok(settle(&answer, |_| Outcome::Accepted, refusal))
        };
        answers.into_iter().zip(texts).map(outcome).collect()
    }

    /// The outcomes of a run of `pipeline`.
    fn explained(
        &self,
        texts: &[&str],
        answers: Vec<Answer>,
        pipeline: &Pipeline,
        time: Time,
    ) -> Result<Vec<Outcome>, TargetError> {
        let (mut outcomes, mut unread) = (Vec::new(), Vec::new());
        for answer in answers {
            outcomes.push(settle(&answer, read, |message| Outcome::Refused(message.into())));
            if let (Some(Outcome::Unreadable(_)), Answer::Printed(text)) = (outcomes.last(), answer) {
                unread.push((outcomes.len() - 1, text));
            }
        }
        // Without assertions a pass can build an attribute that no verifier checks, and that the parser refuses.
        let printed: Vec<&str> = unread.iter().map(|(_, text)| text.as_str()).collect();
        for ((at, _), verdict) in unread.iter().zip(self.verify(&printed, 1, time)?) {
            if let Outcome::Rejected(complaint) = verdict {
                outcomes[*at] = Outcome::InvalidOutput(Diagnostic { on_rereading: true, ..complaint });
            }
        }
        for outcome in &mut outcomes {
            if let Outcome::Compiled(module) = outcome {
                self.decode(module)?;
            }
        }
        let failed = |outcomes: &[Outcome]| -> (Vec<usize>, Vec<&str>) {
            texts.iter().copied().enumerate().filter(|&(at, _)| matches!(outcomes[at], Outcome::Refused(_))).unzip()
        };

        let (places, inputs) = failed(&outcomes);
        for (at, verdict) in places.into_iter().zip(self.verify(&inputs, GROUP, time)?) {
            if verdict != Outcome::Accepted {
                outcomes[at] = verdict;
            }
        }

        let (places, inputs) = failed(&outcomes);
        for (at, answer) in places.into_iter().zip(self.job(pipeline, UNVERIFIED, time).run(&inputs, 1)?) {
            let Outcome::Refused(Diagnostic { message, .. }) = &outcomes[at] else { continue };
            let invalid = match answer {
                // It failed the same way, so the verifier had no part in it.
                Answer::Failed(again) if again.as_deref().unwrap_or(NO_REASON) == message => None,
                Answer::Failed(None) => None,
                Answer::Printed(_) if texts.len() > 1 && message != NO_REASON => Some(message.clone()),
                // These were the very runs that a reproducer makes.
                Answer::Printed(output) if texts.len() == 1 && pipeline.passes.len() == 1 => {
                    self.complaint_about(&output, Some(message.clone()), time)?
                }
                _ => self.invalid_output(texts[at], pipeline, time)?,
            };
            if let Some(message) = invalid {
                outcomes[at] = Outcome::InvalidOutput(message.into());
            } else if has_passed(time.deadline) {
                outcomes[at] = Outcome::NotRun;
            }
        }
        Ok(outcomes)
    }

    /// The verifier's complaint, if the first pass that fails prints IR that the tool then rejects. Later passes are
    /// left out, because they may remove the bad op or crash on it.
    fn invalid_output(&self, text: &str, pipeline: &Pipeline, time: Time) -> Result<Option<String>, TargetError> {
        let run = |length: usize, flags: &[&str], text: &str| {
            self.job(&pipeline.passes[..length].to_vec().into(), flags, time).alone(text)
        };
        let (mut good, mut bad) = (0, pipeline.passes.len());
        while good + 1 < bad {
            let middle = good.midpoint(bad);
            *(if matches!(run(middle, &[], text)?, Answer::Printed(_)) { &mut good } else { &mut bad }) = middle;
        }
        let Answer::Printed(output) = run(bad, UNVERIFIED, text)? else { return Ok(None) };
        let Answer::Failed(message) = run(bad, &[], text)? else { return Ok(None) };
        self.complaint_about(&output, message, time)
    }

    /// What to say of a pass's `output`, if the tool rejects it. `message` is what it said after the pass.
    fn complaint_about(
        &self,
        output: &str,
        message: Option<String>,
        time: Time,
    ) -> Result<Option<String>, TargetError> {
        let Answer::Failed(complaint) = self.job(&Pipeline::default(), &[], time).alone(output)? else {
            return Ok(None);
        };
        // The message is the one that the reproducer shows, since the parser may word the same fault in another way.
        // But a pattern that gives up can print an error of its own before the verifier's.
        let gave_up = message.as_deref().is_some_and(gives_up);
        Ok(Some(if gave_up { complaint } else { message }.unwrap_or(NO_REASON.into())))
    }
}

fn gives_up(message: &str) -> bool {
    message.contains("not implemented")
}

impl Complaints for Mlir {
    fn complaining(
        &self,
        batch: &Batch<'_>,
        is_sought: &dyn Fn(Diagnostic) -> bool,
    ) -> Result<Vec<usize>, TargetError> {
        let (spelled, pipeline) = (self.spell(batch.programs)?, self.anchored(batch.pipeline)?);
        let (places, texts): (Vec<usize>, Vec<&str>) =
            spelled.iter().enumerate().filter_map(|(at, text)| Some((at, text.as_deref().ok()?))).unzip();
        let job = self.job(&pipeline, &[], batch.time());
        let Some(errors) = job.first_errors(&texts)? else { return Ok(Vec::new()) };
        let sought = errors.into_iter().filter_map(|(at, message)| is_sought(message.into()).then_some(places[at]));
        let mut found: Vec<usize> = sought.collect();
        if !found.is_empty() {
            found.sort_unstable();
            return Ok(found);
        }
        for ((at, text), answer) in places.into_iter().zip(&texts).zip(job.run(&texts, GROUP)?) {
            let message = match answer {
                Answer::Failed(Some(message)) if !gives_up(&message) => Some(message),
                Answer::Failed(_) => self.invalid_output(text, &pipeline, batch.time())?,
                _ => None,
            };
            found.extend(message.is_some_and(|message| is_sought(message.into())).then_some(at));
        }
        Ok(found)
    }
}

/// What the message means when the tool does not take its input.
pub(super) fn refusal(message: String) -> Outcome {
    if lacks(&message) { Outcome::Lacks(message) } else { Outcome::Rejected(message.into()) }
}

pub(super) fn settle(
    answer: &Answer,
    printed: impl Fn(&str) -> Outcome,
    failed: impl Fn(String) -> Outcome,
) -> Outcome {
    match answer {
        Answer::Printed(text) => printed(text),
        Answer::Failed(message) => failed(message.as_deref().unwrap_or(NO_REASON).to_owned()),
        Answer::Crash(crash) => Outcome::Crash(crash.clone()),
        Answer::Hang(limit) => Outcome::Hang(limit.clone()),
        Answer::NotRun => Outcome::NotRun,
    }
}

pub(super) fn read(text: &str) -> Outcome {
    if !text.contains("\"builtin.module\"") {
        return Outcome::Unreadable("it printed no module".to_owned());
    }
    plumbline_ir::parse(text).map_or_else(|error| Outcome::Unreadable(error.message), Outcome::Compiled)
}
