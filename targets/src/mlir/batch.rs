//! Many programs through one process.
//!
//! The input is split at `// -----` into pieces, and each piece is a module that holds a group of programs, each in a
//! module of its own. A piece costs ten times as much as a program, but one failure loses the whole piece. So programs
//! start in large groups, and a group that fails is run again in smaller ones. A death that points at no piece, such as
//! a leak report at the exit, is searched for by halves.

use std::fmt::Write;
use std::time::{Duration, Instant};

use plumbline_ir::Pipeline;

use super::tool::{Answer, GENERIC, Ran, Tool, errors, gist};
use crate::budget::{Budget, has_passed};
use crate::process::Limits;
use crate::{Crash, TargetError};

/// The size of a group of programs that are expected to succeed.
pub(super) const GROUP: usize = 32;
/// The attribute that numbers a piece. It is printed last.
pub(super) const MARK: &str = "plumbline.piece";
/// The mark is longer than the tool's output buffer, so that a crash loses nothing of the pieces before it.
pub(super) const PADDING: usize = 4200;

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
}

/// Positions of programs.
type Group = Vec<usize>;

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

/// What one process showed of a piece.
#[derive(Default)]
struct Seen<'a> {
    printed: Option<Vec<&'a str>>,
    /// The first error in each program that had one.
    errors: Vec<(usize, &'a str)>,
}

impl Seen<'_> {
    fn left_a_trace(&self) -> bool {
        self.printed.is_some() || !self.errors.is_empty()
    }
}

impl Job<'_> {
    /// One answer for each program, starting with groups of `size`.
    pub fn run(&self, programs: &[&str], size: usize) -> Result<Vec<Answer>, TargetError> {
        let (nested, lone): (Group, Group) =
            (0..programs.len()).partition(|&at| programs.len() > 1 && can_nest(programs[at]));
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

    /// The first program that crashes the tool.
    pub fn first_crash(&self, programs: &[&str]) -> Result<Option<(usize, Crash)>, TargetError> {
        let mut start = 0;
        while start < programs.len() && !has_passed(self.deadline) {
            let nested = programs[start..].iter().take_while(|program| can_nest(program)).count();
            let (suspects, next): (Vec<usize>, usize) = if nested > 1 {
                let groups: Vec<Group> = (start..start + nested).map(|at| vec![at]).collect();
                let (input, starts) = input(programs, &groups);
                let ran = self.process(&input, &groups)?;
                let (fatal, _) = last_words(&ran, &traces(&ran, &groups, &starts));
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

    fn process(&self, input: &str, groups: &[Group]) -> Result<Ran, TargetError> {
        let passes = format!("--pass-pipeline=builtin.module({})", self.pipeline.textual());
        let passes = (!self.pipeline.is_empty()).then_some(passes.as_str());
        let batching = ["--split-input-file", "--mlir-print-op-on-diagnostic=false"];
        let has_singles = groups.iter().any(|group| group.len() == 1);
        let time = if has_singles { self.timeout } else { self.timeout.min(self.group_timeout) };
        let limits = Limits { rounds: groups.len() as u32, ..Limits::new(time) };
        let flags = [&GENERIC, &batching[..], self.flags, passes.as_slice()].concat();
        self.tool.transform(&flags, input.as_bytes(), limits)
    }

    /// Runs one process. It settles or splits at least one group.
    fn round(&self, groups: &[Group], search: &mut Search<'_>) -> Result<(), TargetError> {
        let (input, starts) = input(search.programs, groups);
        let ran = self.process(&input, groups)?;
        let seen = traces(&ran, groups, &starts);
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
        // A piece can die as it is freed, and a process at its exit, so these printed pieces are not cleared.
        let doubted = match ran.death {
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

/// What a process showed of each piece.
fn traces<'a>(ran: &'a Ran, groups: &[Group], starts: &[(usize, usize, usize)]) -> Vec<Seen<'a>> {
    let mut seen: Vec<Seen<'_>> = groups.iter().map(|_| Seen::default()).collect();
    for (piece, modules) in printed_pieces(&ran.stdout) {
        if groups.get(piece).is_some_and(|group| group.len() == modules.len()) {
            seen[piece].printed = Some(modules);
        }
    }
    for (line, message) in errors(&ran.stderr) {
        let owner = line.and_then(|line| starts[..starts.partition_point(|start| start.0 <= line)].last());
        if let Some(&(_, piece, program)) = owner
            && seen[piece].errors.iter().all(|&(known, _)| known != program)
        {
            seen[piece].errors.push((program, message));
        }
    }

    seen
}

/// The piece that a process died in, if it died, and whether it may have been the next. It is the first that left no
/// trace, unless the process died after reporting an error.
fn last_words(ran: &Ran, seen: &[Seen<'_>]) -> (usize, bool) {
    let last = seen.iter().rposition(Seen::left_a_trace);
    let begun = ran.stdout.lines().filter(|&line| line == "// -----").count().min(seen.len() - 1);
    let unsure = last.is_some_and(|last| seen[last].printed.is_none() && last >= begun);
    (last.map_or(0, |last| last + usize::from(!unsure)).max(begun), unsure)
}

/// Aliases and resources can only stand at the top of a file, and a string may hold the marker that splits it.
pub(super) fn can_nest(program: &str) -> bool {
    !program.starts_with(['#', '!']) && !program.contains("{-#") && !program.contains("// ---")
}

/// The text for the tool, and for each program its first line, its piece and its position.
fn input(programs: &[&str], groups: &[Group]) -> (String, Vec<(usize, usize, usize)>) {
    let (mut text, mut starts, mut line) = (String::new(), Vec::new(), 1);
    let padding = " ".repeat(PADDING);
    for (piece, group) in groups.iter().enumerate() {
        if piece > 0 {
            text += "// -----\n";
            line += 1;
        }
        _ = writeln!(text, "module attributes {{{MARK} = \"{piece}{padding}\"}} {{");
        line += 1;
        for &at in group {
            starts.push((line, piece, at));
            let program = programs[at].trim_end();
            let (open, close) = if is_module(program) { ("", "") } else { ("module {", "}") };
            _ = writeln!(text, "{open}\n{program}\n{close}");
            line += 3 + program.bytes().filter(|&byte| byte == b'\n').count();
        }
        text += "}\n";
        line += 1;
    }
    (text, starts)
}

/// Whether the text is one module, as plumbline or the tool prints it.
pub(super) fn is_module(program: &str) -> bool {
    program.starts_with("module ") || program.starts_with("  \"builtin.module\"")
}

/// The number of each piece that was printed to its end, and the modules in it.
fn printed_pieces(stdout: &str) -> Vec<(usize, Vec<&str>)> {
    let (mut pieces, mut modules, mut start, mut at) = (Vec::new(), Vec::new(), None, 0);
    for line in stdout.split_inclusive('\n') {
        if line.starts_with("  \"builtin.module\"") {
            start = Some(at);
        } else if line.starts_with("  })") {
            modules.extend(start.take().map(|start| &stdout[start..at + line.len()]));
        } else if line.starts_with("})") {
            let value = line.split_once(MARK).and_then(|(_, rest)| rest.strip_prefix(" = \"")?.split_once(' '));
            let modules = std::mem::take(&mut modules);
            pieces.extend(value.and_then(|(number, _)| number.parse().ok()).map(|number| (number, modules)));
        }
        at += line.len();
    }
    pieces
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
        let job = Job { tool, pipeline, flags: &[], timeout, group_timeout: timeout, deadline };
        let answers = job.run(&["\"fake.hang\"() : () -> ()"; 3], GROUP).unwrap();
        assert!(matches!(answers[..], [Answer::Hang(_), Answer::NotRun, Answer::NotRun]), "{answers:?}");
    }
}
