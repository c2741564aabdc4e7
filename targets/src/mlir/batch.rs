//! Many programs through one process.
//!
//! A piece of the input costs ten times as much as a program in it, but one failure loses the whole piece. So programs
//! start in large groups, and a group that fails is run again in smaller ones. A death that points at no piece, such as
//! a leak report at the exit, is searched for by halves.

use std::time::{Duration, Instant};

use plumbline_ir::Pipeline;

use super::pieces::{self, Group, Seen, Start, can_nest};
use super::tool::{Answer, GENERIC, Ran, Tool, gist};
use super::trace::Trace;
use crate::budget::{Budget, has_passed};
use crate::process::Limits;
use crate::{Crash, TargetError};

/// The size of a group of programs that are expected to succeed.
pub(super) const GROUP: usize = 32;

pub(super) struct Job<'a> {
    pub tool: &'a Tool,
    /// With every anchor settled.
    pub pipeline: &'a Pipeline,
    pub flags: &'a [&'a str],
    /// For one program.
    pub timeout: Duration,
    /// For a group. It can be short, because a group that passes it is only split.
    pub group_timeout: Duration,
    pub deadline: Option<Instant>,
    /// Its batches go to the traced tool. A program that is run alone never does.
    pub trace: Option<&'a Trace<'a>>,
}

/// The state of [`Job::run`].
struct Search<'a> {
    programs: &'a [&'a str],
    answers: Vec<Answer>,
    /// The groups of each process that is still to run. The last runs first.
    pending: Vec<Vec<Group>>,
    budget: Budget,
    /// The last process died in a group, and it is not yet known in which program.
    has_suspects: bool,
}

/// One process of the search.
pub(super) struct Process {
    pub ran: Ran,
    starts: Vec<Start>,
    /// The program that it was at when it ended, where a trace tells.
    last_program: Option<usize>,
}

impl Job<'_> {
    /// One answer for each program, starting with groups of `size`.
    pub fn run(&self, programs: &[&str], size: usize) -> Result<Vec<Answer>, TargetError> {
        let is_batch = programs.len() > 1 || self.trace.is_some();
        let (nested, lone): (Group, Group) = (0..programs.len()).partition(|&at| is_batch && can_nest(programs[at]));
        let mut search = Search {
            programs,
            answers: vec![Answer::NotRun; programs.len()],
            pending: vec![grouped(&nested, size)],
            budget: Budget::until(self.deadline),
            has_suspects: false,
        };
        while let Some(groups) = search.pending.pop() {
            // A death just before the deadline is worth one more process, or it would be lost.
            let is_overtime = search.budget.is_spent();
            if !groups.is_empty() && (!is_overtime || search.has_suspects) {
                search.has_suspects = false;
                self.round(&groups, &mut search)?;
                search.has_suspects &= !is_overtime;
            }
        }
        for at in lone {
            if !search.budget.is_spent() {
                search.answers[at] = self.alone(programs[at])?;
                if matches!(search.answers[at], Answer::Hang(_)) {
                    search.budget.charge();
                }
            }
        }
        Ok(search.answers)
    }

    pub fn alone(&self, program: &str) -> Result<Answer, TargetError> {
        if has_passed(self.deadline) {
            return Ok(Answer::NotRun);
        }
        let passes = format!("--pass-pipeline={}", self.pipeline.textual());
        let passes = (!self.pipeline.is_empty()).then_some(passes.as_str());
        self.tool.alone(&[self.flags, passes.as_slice()].concat(), program, self.timeout)
    }

    /// What a program does alone, after it seemed to end a batch in `death`. That stands if there is no time to ask.
    fn confirm(&self, program: &str, death: &Answer) -> Result<Answer, TargetError> {
        let answer = self.alone(program)?;
        Ok(if answer == Answer::NotRun { death.clone() } else { answer })
    }

    /// The errors that one process shows, each with its program. They may hide others. `None` if all the programs passed.
    pub fn first_errors(&self, programs: &[&str]) -> Result<Option<Vec<(usize, String)>>, TargetError> {
        if programs.len() < 2 || !programs.iter().all(|program| can_nest(program)) || has_passed(self.deadline) {
            return Ok(Some(Vec::new()));
        }
        let groups = grouped(&Group::from_iter(0..programs.len()), GROUP);
        let Process { ran, starts, .. } = self.process(programs, &groups)?;
        let errors = pieces::seen(&ran, &groups, &starts).into_iter().flat_map(|seen| seen.errors);
        Ok((!ran.succeeded).then(|| errors.map(|(at, message)| (at, gist(message))).collect()))
    }

    /// The first program that crashes the tool.
    pub fn first_crash(&self, programs: &[&str]) -> Result<Option<(usize, Crash)>, TargetError> {
        let mut start = 0;
        while start < programs.len() && !has_passed(self.deadline) {
            let nested = programs[start..].iter().take_while(|program| can_nest(program)).count();
            let (suspects, next): (Vec<usize>, usize) = if nested > 1 {
                let groups: Vec<Group> = (start..start + nested).map(|at| vec![at]).collect();
                let Process { ran, starts, .. } = self.process(programs, &groups)?;
                let (fatal, _) = last_words(&ran, &pieces::seen(&ran, &groups, &starts));
                match ran.death {
                    None => (Vec::new(), start + nested),
                    Some(Answer::Hang(_)) => (Vec::new(), start + fatal + 1),
                    _ if points_at_no_piece(&ran, fatal, nested) => ((start..start + nested).collect(), start + nested),
                    // The piece before it may have died as it was freed.
                    _ => ((start + fatal.saturating_sub(1)..=start + fatal).rev().collect(), start + fatal + 1),
                }
            } else {
                (vec![start], start + 1)
            };
            for at in suspects {
                if let Answer::Crash(crash) = self.alone(programs[at])? {
                    return Ok(Some((at, crash)));
                }
            }
            start = next;
        }
        Ok(None)
    }

    pub fn process(&self, programs: &[&str], groups: &[Group]) -> Result<Process, TargetError> {
        let (input, starts) = pieces::input(self.trace.map(Trace::heading).unwrap_or_default(), programs, groups);
        let mut passes = self.trace.and_then(|trace| trace.marked(self.pipeline));
        if passes.is_none() && !self.pipeline.is_empty() {
            passes = Some(format!("--pass-pipeline=builtin.module({})", self.pipeline.textual()));
        }
        let passes = passes.as_deref();
        let batching = ["--split-input-file", "--mlir-print-op-on-diagnostic=false"];
        let has_singles = groups.iter().any(|group| group.len() == 1);
        let time = if has_singles { self.timeout } else { self.timeout.min(self.group_timeout) };
        let limits = Limits { rounds: groups.len() as u32, ..Limits::new(time) };
        let flags = [&GENERIC, &batching[..], self.flags, passes.as_slice()].concat();
        let ran = self.trace.map_or(self.tool, Trace::tool).transform(&flags, input.as_bytes(), limits)?;
        let last_program = self.trace.and_then(|it| it.note(&ran.events, &pieces::landmarks(&ran, &starts), groups));
        Ok(Process { ran, starts, last_program })
    }

    /// Runs one process. It settles or splits at least one group.
    fn round(&self, groups: &[Group], search: &mut Search<'_>) -> Result<(), TargetError> {
        let Process { ran, starts, last_program } = self.process(search.programs, groups)?;
        let seen = pieces::seen(&ran, groups, &starts);
        if ran.succeeded && !seen.iter().any(Seen::left_a_trace) {
            let tool = self.tool.path.display();
            return Err(TargetError::Broken(format!("{tool} succeeded without printing the programs")));
        }
        let (fatal, unsure) = last_words(&ran, &seen);
        if let Some(death) = &ran.death
            && points_at_no_piece(&ran, fatal, groups.len())
        {
            return self.halve(&groups.concat(), death, search);
        }
        let culprit = match (&ran.death, last_program) {
            (Some(Answer::Crash(_)), Some(at)) if groups[fatal].contains(&at) => self.crasher(at, search)?,
            _ => None,
        };
        // A piece can die as it is freed, and a process at its exit, so these printed pieces are not cleared.
        let doubted = match ran.death {
            _ if culprit.is_some() => 0..0,
            Some(Answer::Crash(_)) if fatal + 1 == groups.len() => 0..fatal,
            Some(Answer::Crash(_)) => fatal.saturating_sub(1)..fatal,
            _ => 0..0,
        };
        let (mut open, mut again) = (Vec::new(), Vec::new());
        for (piece, (group, seen)) in groups.iter().zip(seen).enumerate() {
            match (seen.printed, &ran.death, group.as_slice()) {
                (Some(_), ..) if doubted.contains(&piece) => again.push(group.clone()),
                (Some(modules), ..) => {
                    for (&at, text) in group.iter().zip(modules) {
                        search.answers[at] = Answer::Printed(text.to_owned());
                    }
                }
                (None, Some(_), _) if piece > fatal => open.push(group.clone()),
                (None, Some(_), _) if piece == fatal && culprit.is_some() => {
                    let rest: Group = group.iter().copied().filter(|&at| Some(at) != culprit).collect();
                    open.extend(grouped(&rest, GROUP));
                }
                (None, Some(death), &[at]) if piece == fatal => {
                    let certain = matches!(death, Answer::Hang(_)) && piece == 0 && !unsure;
                    search.answers[at] =
                        if certain { death.clone() } else { self.confirm(search.programs[at], death)? };
                    if matches!(search.answers[at], Answer::Hang(_)) {
                        search.budget.charge();
                    }
                }
                (None, Some(_), _) if piece == fatal => {
                    open.extend(grouped(group, 1));
                    search.has_suspects = true;
                }
                (None, _, &[at]) => search.answers[at] = Answer::Failed(seen.errors.first().map(|error| gist(error.1))),
                (None, ..) => {
                    let (blamed, rest): (Group, Group) =
                        group.iter().partition(|&&at| seen.errors.iter().any(|error| error.0 == at));
                    open.extend(grouped(&blamed, 1));
                    open.extend(grouped(&rest, if group.len() > GROUP / 4 { GROUP / 4 } else { 1 }));
                }
            }
        }
        search.pending.push([open, again].concat());
        Ok(())
    }

    /// Settles the program at which a trace ended, if it crashes alone too. That saves splitting its group.
    fn crasher(&self, at: usize, search: &mut Search<'_>) -> Result<Option<usize>, TargetError> {
        let answer @ Answer::Crash(_) = self.alone(search.programs[at])? else { return Ok(None) };
        search.answers[at] = answer;
        Ok(Some(at))
    }

    /// Takes a step in the search for the program that caused `death`.
    fn halve(&self, suspects: &[usize], death: &Answer, search: &mut Search<'_>) -> Result<(), TargetError> {
        if let &[at] = suspects {
            search.answers[at] = self.confirm(search.programs[at], death)?;
            search.budget.charge();
        } else {
            let (first, second) = suspects.split_at(suspects.len() / 2);
            search.pending.extend([grouped(second, GROUP), grouped(first, GROUP)]);
        }
        Ok(())
    }
}

fn grouped(programs: &[usize], size: usize) -> Vec<Group> {
    programs.chunks(size).map(<[usize]>::to_vec).collect()
}

/// Whether a process that died had got through all its pieces, so that any of them may be the cause.
fn points_at_no_piece(ran: &Ran, fatal: usize, pieces: usize) -> bool {
    fatal >= pieces || ran.outlived_its_report
}

/// The piece that a process died in, if it died, and whether it may have been the next. It is the first that left no
/// trace, unless the process died after reporting an error.
fn last_words(ran: &Ran, seen: &[Seen<'_>]) -> (usize, bool) {
    let last = seen.iter().rposition(Seen::left_a_trace);
    let begun = ran.stdout.lines().filter(|&line| line == "// -----").count().min(seen.len() - 1);
    let unsure = last.is_some_and(|last| seen[last].printed.is_none() && last >= begun);
    (last.map_or(0, |last| last + usize::from(!unsure)).max(begun), unsure)
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::Settings;

    #[test]
    fn a_group_that_hangs_past_the_deadline_still_gives_its_hang() {
        let fake = Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fake-opt"));
        let (tool, pipeline) = (&Tool::new(fake, &[], &Settings::default()), &"--tidy".parse().unwrap());
        let timeout = Duration::from_secs(1);
        let deadline = Some(Instant::now() + timeout);
        let job = Job { tool, pipeline, flags: &[], timeout, group_timeout: timeout, deadline, trace: None };
        let answers = job.run(&["\"fake.hang\"() : () -> ()"; 3], GROUP).unwrap();
        assert!(matches!(answers[..], [Answer::Hang(_), Answer::NotRun, Answer::NotRun]), "{answers:?}");
    }
}
