//! What a compiler did wrong on one case.

use plumbline_ir::{Attr, Literal, Module, Violation};
use plumbline_oracle::{Evaluation, Mismatch, Output};
use plumbline_reports::Kind;
use plumbline_targets::{Crash, Diagnostic, one_line};

use super::Lowered;
use super::round_trip::RoundTrip;

#[derive(Clone, Debug)]
pub(crate) struct Failure {
    pub kind: Kind,
    /// One line.
    pub message: String,
    /// What stays the same when the same cause strikes another program. Empty where only the ops can tell.
    pub signature: String,
    /// All that the compiler said.
    pub log: Option<String>,
    pub diagnostic: Option<Diagnostic>,
    pub crash: Option<Crash>,
    pub violation: Option<Violation>,
    pub wrong: Option<Wrong>,
    pub round_trip: Option<Box<RoundTrip>>,
}

#[derive(Clone, Debug)]
pub(crate) struct Wrong {
    pub entry: String,
    pub input: Vec<Attr>,
    pub expected: Evaluation,
    pub actual: Mismatch,
    /// What the passes made of the program. `None` when it is native code that went wrong.
    pub compiled: Option<Module>,
    /// If the values are those of a lowering. The inputs then have the types that it chose.
    pub lowered: Option<Box<Lowered>>,
}

pub(crate) fn show(outputs: &[Output]) -> Vec<String> {
    let show = |output: &Output| {
        // Without elements, only the shape can be wrong.
        let is_empty = output.datum.dims().contains(&0);
        let value = if is_empty { format!("{output} : {}", output.runtime_type()) } else { output.to_string() };
        output.argument.map_or_else(|| value.clone(), |position| format!("%arg{position} = {value}"))
    };
    outputs.iter().map(show).collect()
}

impl Wrong {
    /// The inputs, the expected values and the actual ones.
    pub fn values(&self) -> [Vec<String>; 3] {
        let (expected, actual) = match &self.actual {
            Mismatch::Output { actual, .. } => (show(&self.expected.outputs), show(actual)),
            Mismatch::Stopped(reason) => (show(&self.expected.outputs), vec![reason.clone()]),
            Mismatch::Effect { expected, actual } => (vec![expected.clone()], vec![actual.clone()]),
        };
        // The elements alone do not tell the shape of a splat.
        let input =
            |input: &Attr| if input.as_dense().is_some() { input.to_string() } else { Literal(input).to_string() };
        [self.input.iter().map(input).collect(), expected, actual]
    }

    /// The position of the first wrong output, if it is an output that is wrong.
    pub fn output(&self) -> Option<usize> {
        if let Mismatch::Output { position, .. } = self.actual { Some(position) } else { None }
    }

    /// The same as [`Wrong::values`], each in one line of at most `most` characters.
    pub fn lines(&self, most: usize) -> [String; 3] {
        let mut values = self.values();
        // A kernel's inputs are among its outputs, and would leave no room for the one that is wrong.
        if let Some(wrong) = self.output()
            && self.expected.outputs.iter().all(|output| output.argument.is_some())
            && values[1].join(", ").len() > most
        {
            values[1..].iter_mut().for_each(|shown| *shown = Vec::from_iter(shown.get(wrong).cloned()));
        }
        let [input, expected, actual] = values.map(|values| one_line(&values.join(", "), most));
        // A function without results can still be made undefined.
        let or_none = |line: String| if line.is_empty() { "no results".to_owned() } else { line };
        [input, or_none(expected), or_none(actual)]
    }
}

impl Failure {
    fn new(kind: Kind, message: String, signature: String) -> Failure {
        Failure {
            kind,
            message,
            signature,
            log: None,
            diagnostic: None,
            crash: None,
            violation: None,
            wrong: None,
            round_trip: None,
        }
    }

    /// A failure that the compiler's own words describe.
    pub fn reported(kind: Kind, diagnostic: Diagnostic) -> Failure {
        let log = diagnostic.to_string();
        let failure = Failure::new(kind, one_line(&log, 300), diagnostic.signature());
        Failure { log: Some(log), diagnostic: Some(diagnostic), ..failure }
    }

    pub fn crashed(crash: Crash) -> Failure {
        let failure = Failure::new(Kind::Crash, one_line(&crash.signature(), 300), crash.signature());
        Failure { log: Some(crash.log.clone()), crash: Some(crash), ..failure }
    }

    pub fn hung(limit: &str) -> Failure {
        Failure { log: Some(limit.to_owned()), ..Failure::new(Kind::Hang, one_line(limit, 300), String::new()) }
    }

    /// Whether the compiler said only that IR was broken somewhere, and nothing of what broke it.
    pub fn is_generic(&self) -> bool {
        self.diagnostic.as_ref().is_some_and(Diagnostic::is_generic)
            || self.crash.as_ref().is_some_and(Crash::is_generic)
    }

    pub fn accepted(violation: &Violation) -> Failure {
        let family = violation.checker().unwrap_or_default();
        let message = format!("accepted a program that breaks {}: {}", violation.name(), violation.says);
        let failure = Failure::new(Kind::AcceptsInvalid, message, format!("{family}.{}", violation.rule));
        Failure { violation: Some(violation.clone()), ..failure }
    }

    pub fn wrong(wrong: Wrong) -> Failure {
        let [input, expected, actual] = wrong.lines(160);
        let message = format!("@{}({input}): expected {expected}, got {actual}", one_line(&wrong.entry, 80));
        Failure { wrong: Some(wrong), ..Failure::new(Kind::WrongResult, message, String::new()) }
    }

    /// Whether `other`, seen on a smaller program or a shorter pipeline, is still this failure.
    pub fn is_like(&self, other: &Failure) -> bool {
        let broken = |failure: &Failure| failure.violation.as_ref().map(Violation::name);
        // Invalid IR is noticed by whichever op uses it first, and that op is often the first to be reduced away.
        let user_complains = self.kind == Kind::InvalidOutput && other.is_generic() && self.round_trip.is_none();
        self.kind == other.kind
            && broken(self) == broken(other)
            && other.lowered().is_none_or(|lowered| !lowered.reference_is_odd)
            && (self.signature == other.signature || user_complains)
    }

    /// How it was seen through a lowering, if it was.
    pub fn lowered(&self) -> Option<&Lowered> {
        self.wrong.as_ref()?.lowered.as_deref()
    }

    pub fn is_native(&self) -> bool {
        self.wrong.as_ref().is_some_and(|wrong| wrong.compiled.is_none())
    }
}
