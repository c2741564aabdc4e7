//! Takes one file from its text to its judgements.

use std::sync::Arc;

use plumbline_ir::{Piece, Pipeline};
use plumbline_targets::Target;

use super::account::{Key, is_interpretable};
use super::verdicts::{Setting, Unit};
use super::{Checker, Turn, lock};
use crate::input::files::File;
use crate::input::run_lines::{Run, RunLines};
use crate::input::{Effort, Task, against, suite};
use crate::judge::{Reason, Route, Skip, Subject};
use crate::{Error, Result};

/// How many pieces share their runs of the tool. All their inputs are in memory at once.
const BRISK_PIECES: usize = 64;
const THOROUGH_PIECES: usize = 4;
const EXPECTED: &str = "left out: it is expected to fail, and does";

/// What a test's `RUN` lines leave to be done.
enum Runs {
    /// With none, the flags or the usual passes say what is run.
    These(Vec<Run>),
    Impossible(Skip),
}

impl Checker<'_> {
    pub(super) fn file(&self, turn: &Turn<'_>) -> Result<()> {
        let file = File::read(turn.path)?;
        if let Some(after) = &self.plan.against {
            let tasks = against::tasks(self.options, &self.plan.request, &file, &File::read(after)?)?;
            let units = tasks.into_iter().enumerate().map(|(part, task)| self.unit(turn, part, task, false));
            return units.into_iter().try_for_each(|unit| self.judge_alone(turn, &unit, &[]));
        }
        let has_header = |piece: &Piece<'_>| !matches!(file.header(piece), Ok(None));
        if file.is_bytecode() || file.pieces().iter().any(has_header) {
            return self.plain_file(turn, &file);
        }
        let target = self.options.target(None)?;
        let lines = RunLines::read(file.source.text(), target.info());
        if lines.is_test || turn.is_found {
            self.test(turn, &file, &target, lines)
        } else {
            self.plain_file(turn, &file)
        }
    }

    /// A case, or a file that the user named and that is no test. A piece that cannot be read is an error.
    fn plain_file(&self, turn: &Turn<'_>, file: &File) -> Result<()> {
        let (request, mut has_entry) = (&self.plan.request, turn.is_found);
        for (part, piece) in file.pieces().iter().enumerate() {
            let expects_error = suite::expects_error(piece);
            match Task::new(self.options, request, file, piece) {
                Ok(None) => continue,
                Ok(Some(task)) => self.judge_alone(turn, &self.unit(turn, part, task, expects_error), &[])?,
                Err(Error::Unreadable(_)) if expects_error => {
                    turn.mention(&file.place(piece), vec![EXPECTED.to_owned()]);
                    if request.entry.is_some() {
                        continue;
                    }
                }
                Err(error @ Error::Target(_)) => return Err(error),
                Err(error) => lock(&self.errors).push((turn.number, error)),
            }
            has_entry = true;
        }
        if has_entry { Ok(()) } else { Err(request.not_in(file)) }
    }

    fn runs(&self, turn: &Turn<'_>, file: &File, target: &dyn Target, lines: RunLines) -> Result<Runs> {
        let is_settled = !self.options.passes.is_empty() || self.options.schedule.is_some();
        if is_settled || !lines.is_test || !target.info().kind.takes_passes() {
            return Ok(Runs::These(Vec::new()));
        }
        let (mut usable, mut why) = (Vec::<Run>::new(), "no RUN line gives the file to the tool".to_owned());
        for run in lines.runs {
            let place = format!("{}:{}", file.source.name(), run.line);
            if let Some((_, objection)) = self.objections.to(&run, target)? {
                turn.tell(&place, vec![format!("not followed: {objection}")]);
                lock(&self.standings).leave_unrun(turn.number, run.line, format!("{place}: {objection}"));
                why = objection;
                continue;
            }
            if !run.flags.is_empty() {
                turn.mention(&place, vec![format!("run without {}; pass it with --target-arg", run.flags.join(" "))]);
            }
            match usable.iter_mut().find(|other| other.pipeline == run.pipeline) {
                Some(other) if run.flags.is_empty() => other.flags.clear(),
                Some(_) => {}
                None => usable.push(run),
            }
        }
        // Of one file by itself, something should be said.
        let falls_back = !turn.is_found && !self.is_suite;
        Ok(if usable.is_empty() && !falls_back {
            Runs::Impossible(Skip::new(Reason::NoRunLine, why))
        } else {
            Runs::These(usable)
        })
    }

    /// A test, or any file in a folder. Some of those are invalid on purpose, so what cannot be read is only counted.
    fn test(&self, turn: &Turn<'_>, file: &File, target: &Arc<dyn Target>, lines: RunLines) -> Result<()> {
        if lines.expects_failure && lines.runs.is_empty() && self.options.passes.is_empty() {
            turn.mention(file.source.name(), vec!["left out: its RUN lines are expected to fail".to_owned()]);
            return Ok(());
        }
        let is_whole = !lines.runs.is_empty() && lines.runs.iter().all(|run| !run.splits);
        let pieces = if is_whole { vec![file.source.whole()] } else { file.pieces() };
        let runs = self.runs(turn, file, &**target, lines)?;
        let (effort, batch) =
            if self.is_suite { (Effort::BRISK, BRISK_PIECES) } else { (Effort::THOROUGH, THOROUGH_PIECES) };
        let (request, mut numbers, mut has_entry) = (&self.plan.request, 0.., turn.is_found || self.is_suite);
        for pieces in pieces.chunks(batch) {
            let mut units = Vec::new();
            for (part, number) in suite::read(file, pieces, &**target)?.into_iter().zip(&mut numbers) {
                let key = |entry: String| Key { file: turn.number, part: number, entry };
                match (part.program, &runs) {
                    (Err(_), _) if part.expects_error => turn.mention(&part.place, vec![EXPECTED.to_owned()]),
                    (Err(skip), _) => {
                        turn.mention(&part.place, vec![format!("not judged: {skip}")]);
                        self.findings.ledger.count(&skip.clone().into());
                        lock(&self.standings).skip(key(String::new()), skip);
                    }
                    (Ok(program), Runs::Impossible(skip)) => {
                        for (entry, function) in program.module.all_functions() {
                            let is_interpretable = is_interpretable(function);
                            let mut standings = lock(&self.standings);
                            standings.enter(key(entry.clone()), is_interpretable);
                            standings.skip(key(entry), skip.clone());
                        }
                    }
                    (Ok(program), Runs::These(runs)) => {
                        let tested: Vec<Pipeline> = runs.iter().map(|run| run.pipeline.clone()).collect();
                        let task = Task::of(self.options, request, Arc::clone(target), program, &tested, effort)?;
                        units.extend(task.map(|task| self.unit(turn, number, task, part.expects_error)));
                    }
                }
            }
            has_entry |= !units.is_empty();
            if let Runs::These(runs) = &runs {
                self.judge_together(turn, units, runs)?;
            }
        }
        if has_entry || request.entry.is_none() { Ok(()) } else { Err(request.not_in(file)) }
    }

    fn unit(&self, turn: &Turn<'_>, part: usize, task: Task, expects_error: bool) -> Unit {
        self.findings.ledger.note_target(task.target.info());
        Unit { file: turn.number, part, task: Arc::new(task), expects_error }
    }

    fn judge_alone(&self, turn: &Turn<'_>, unit: &Unit, runs: &[Run]) -> Result<()> {
        for (subject, pipeline, judgement) in unit.task.judgements(self.judge_for(&unit.task))? {
            let setting = Setting { pipeline: &pipeline, run: runs.iter().find(|run| run.pipeline == pipeline) };
            self.settle(turn, &setting, vec![(unit, subject, judgement)])?;
        }
        Ok(())
    }

    /// A start of the tool is dear, so the pieces that go through the same pipelines share their runs.
    fn judge_together(&self, turn: &Turn<'_>, units: Vec<Unit>, runs: &[Run]) -> Result<()> {
        let is_like = |one: &Unit, other: &Unit| {
            one.task.is_plain() && other.task.is_plain() && one.task.pipelines == other.task.pipelines
        };
        for units in units.chunk_by(is_like) {
            let first = &units[0].task;
            if !first.is_plain() {
                self.judge_alone(turn, &units[0], runs)?;
                continue;
            }
            let owned = units.iter().flat_map(|unit| unit.task.subjects.iter().map(move |subject| (unit, subject)));
            let subjects: Vec<Subject> = owned.clone().map(|(_, subject)| subject.clone()).collect();
            let judge = first.first_judge(self.judge_for(first));
            for pipeline in &first.pipelines {
                let (route, mut cases) = (Route::Passes(pipeline), Vec::new());
                for ((unit, subject), mut judgement) in owned.clone().zip(judge.all(&subjects, route)?) {
                    // A batch puts each piece into a nested module, which a pass may treat in another way.
                    if subjects.len() > 1 && (!judgement.failures.is_empty() || judgement.was_not_run()) {
                        judgement = judge.alone(subject, route)?;
                    }
                    cases.push((unit, subject, judgement));
                }
                self.settle(
                    turn,
                    &Setting { pipeline, run: runs.iter().find(|run| run.pipeline == *pipeline) },
                    cases,
                )?;
            }
        }
        Ok(())
    }
}
