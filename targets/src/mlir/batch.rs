//! Many programs through one process.
//!
//! The input is split at `// -----` into pieces, and each piece is a module that holds a group of programs, each in a
//! module of its own. A piece costs ten times as much as a program, but one failure loses the whole piece. So programs
//! start in large groups, and a group that fails is run again in smaller ones.

use std::fmt::Write;
use std::time::Duration;

use plumbline_ir::Pipeline;

use super::tool::{Answer, GENERIC, Ran, Tool, errors, gist};
use crate::TargetError;
use crate::process::Limits;

/// The size of a group of programs that are expected to succeed.
pub(super) const GROUP: usize = 32;
/// The attribute that numbers a piece. It is printed last.
const MARK: &str = "plumbline.piece";
/// The mark is longer than the tool's output buffer, so that a crash loses nothing of the pieces before it.
const PADDING: usize = 4200;

pub(super) struct Job<'a> {
    pub tool: &'a Tool,
    /// With every anchor settled.
    pub pipeline: &'a Pipeline,
    pub flags: &'a [&'a str],
    /// For one program.
    pub timeout: Duration,
    /// For a group. It can be short, because a group that passes it is only split.
    pub group_timeout: Duration,
}

/// Positions of programs.
type Group = Vec<usize>;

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
        let mut answers = vec![Answer::Failed(None); programs.len()];
        let (nested, mut lone): (Group, Group) =
            (0..programs.len()).partition(|&at| programs.len() > 1 && can_nest(programs[at]));
        let mut groups: Vec<Group> = nested.chunks(size).map(<[usize]>::to_vec).collect();
        while !groups.is_empty() {
            groups = self.round(programs, &groups, &mut answers, &mut lone)?;
        }
        for at in lone {
            answers[at] = self.alone(programs[at])?;
        }
        Ok(answers)
    }

    pub fn alone(&self, program: &str) -> Result<Answer, TargetError> {
        let passes = format!("--pass-pipeline={}", self.pipeline.textual());
        let passes = (!self.pipeline.is_empty()).then_some(passes.as_str());
        self.tool.alone(&[self.flags, passes.as_slice()].concat(), program, self.timeout)
    }

    /// The first program that crashes the tool, and the crash's signature. It is not confirmed alone.
    pub fn first_crash(&self, programs: &[&str]) -> Result<Option<(usize, String)>, TargetError> {
        let mut start = 0;
        while start < programs.len() {
            let nested = programs[start..].iter().take_while(|program| can_nest(program)).count();
            let (at, death) = if nested > 1 {
                let groups: Vec<Group> = (start..start + nested).map(|at| vec![at]).collect();
                let (input, starts) = input(programs, &groups);
                let ran = self.process(&input, &groups)?;
                let (fatal, unsure) = last_words(&ran, &traces(&ran, &groups, &starts));
                let at = start + if ran.death.is_some() { fatal.min(nested - 1) } else { nested - 1 };
                (at, if unsure && ran.death.is_some() { Some(self.alone(programs[at])?) } else { ran.death })
            } else {
                (start, Some(self.alone(programs[start])?))
            };
            if let Some(Answer::Crash { signature, .. }) = death {
                return Ok(Some((at, signature)));
            }
            start = at + 1;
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

    /// Runs one process, and returns the groups that are still open. It settles or splits at least one.
    fn round(
        &self,
        programs: &[&str],
        groups: &[Group],
        answers: &mut [Answer],
        lone: &mut Group,
    ) -> Result<Vec<Group>, TargetError> {
        let (input, starts) = input(programs, groups);
        let ran = self.process(&input, groups)?;
        let seen = traces(&ran, groups, &starts);
        let (fatal, unsure) = last_words(&ran, &seen);
        let fatal = ran.death.as_ref().map(|death| (fatal, death));
        let silent = ran.succeeded && !seen.iter().any(Seen::left_a_trace);
        let mut open = Vec::new();
        for (piece, (group, seen)) in groups.iter().zip(seen).enumerate() {
            match (seen.printed, fatal, group.as_slice()) {
                (Some(modules), ..) => {
                    group.iter().zip(modules).for_each(|(&at, text)| answers[at] = Answer::Printed(text.to_owned()));
                }
                _ if silent => {
                    let tool = self.tool.path.display();
                    return Err(TargetError::Broken(format!("{tool} succeeded without printing the programs")));
                }
                (None, Some((fatal, _)), _) if piece > fatal => open.push(group.clone()),
                (None, Some((fatal, death)), &[at]) if piece == fatal => match death {
                    Answer::Hang(_) if piece == 0 && !unsure => answers[at] = death.clone(),
                    _ => lone.push(at),
                },
                (None, Some((fatal, _)), _) if piece == fatal => open.extend(group.iter().map(|&at| vec![at])),
                (None, _, &[at]) => answers[at] = Answer::Failed(seen.errors.first().map(|error| gist(error.1))),
                (None, ..) => {
                    let (blamed, rest): (Group, Group) =
                        group.iter().partition(|&&at| seen.errors.iter().any(|error| error.0 == at));
                    open.extend(blamed.into_iter().map(|at| vec![at]));
                    let size = if group.len() > GROUP / 4 { GROUP / 4 } else { 1 };
                    open.extend(rest.chunks(size).map(<[usize]>::to_vec));
                }
            }
        }
        Ok(open)
    }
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
fn can_nest(program: &str) -> bool {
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
fn is_module(program: &str) -> bool {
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
