//! Whether one evaluation refines another: poison may become anything, a defined value nothing else.

use plumbline_ir::{Attr, Type};

use crate::refinement::element_refines;
use crate::{Datum, Effects, Evaluation, Event, Output};

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Comparison {
    /// At least one lane was compared, or there are none, and all agree.
    Refines,
    /// The first output that is wrong, by its position in the expected evaluation, and its wrong lanes. No lanes
    /// means that its shape is wrong.
    Differs { output: usize, lanes: Vec<usize> },
    /// The first effect that is wrong. Effects are compared before outputs.
    Diverges(Divergence),
    /// No lane is known exactly enough on both sides.
    NothingToCompare,
    /// The outputs are of other kinds, so the type of the function, or of a public global, has changed.
    Incomparable,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Divergence {
    /// The event at this position differs, or only one run has it.
    Event(usize),
    /// An assertion stopped only one of the runs.
    Ending,
    /// The buffer of the argument at this position was freed.
    Freed(usize),
    /// The final contents of the public global with this name.
    Global(String),
}

#[derive(Default)]
struct Tally {
    judged: bool,
    unjudged: bool,
    /// Something to be compared changed its type, or is gone.
    incomparable: bool,
}

impl Tally {
    /// The wrong lanes, if anything is wrong.
    fn differences(&mut self, expected: &Datum, actual: &Datum, ty: &Type) -> Option<Vec<usize>> {
        if let (Datum::Tuple(expected), Datum::Tuple(actual), Type::Tuple(types)) = (expected, actual, ty) {
            let mut items = expected.iter().zip(actual.iter()).zip(types.iter());
            return items.find_map(|((expected, actual), ty)| self.differences(expected, actual, ty));
        }
        // A conversion that stops halfway may return a descriptor from a function whose type still says `memref`.
        if matches!(expected, Datum::Tuple(_)) != matches!(actual, Datum::Tuple(_)) {
            self.incomparable = true;
            return None;
        }
        if expected.dims() != actual.dims() {
            // A vector's shape is in its type, so only a new signature changes it. In `llvm`, rank 0 becomes rank 1.
            self.unjudged |= ty.is_vector();
            return (!ty.is_vector()).then(Vec::new);
        }
        let mut wrong = Vec::new();
        for (position, (&expected, &actual)) in expected.lanes().iter().zip(actual.lanes()).enumerate() {
            match element_refines(expected, actual, ty) {
                None => self.unjudged = true,
                Some(true) => self.judged = true,
                Some(false) => wrong.push(position),
            }
        }
        Some(wrong).filter(|wrong| !wrong.is_empty())
    }

    fn value_differs(&mut self, expected: &Output, actual: &Output) -> bool {
        let kind = |output: &Output| output.ty.representation();
        self.incomparable |= kind(expected) != kind(actual);
        kind(expected) == kind(actual) && self.differences(&expected.datum, &actual.datum, &expected.ty).is_some()
    }

    fn event_differs(&mut self, expected: &Event, actual: &Event) -> bool {
        match (expected, actual) {
            (Event::Text(expected), Event::Text(actual)) => expected != actual,
            (Event::Number(expected), Event::Number(actual)) => self.value_differs(expected, actual),
            (Event::Call { callee, args }, Event::Call { callee: other, args: actual }) => {
                callee != other
                    || args.len() != actual.len()
                    || args.iter().zip(actual).any(|(expected, actual)| self.value_differs(expected, actual))
            }
            _ => true,
        }
    }

    fn divergence(&mut self, expected: &Effects, actual: &Effects) -> Option<Divergence> {
        let mut events = expected.events.iter().zip(&actual.events);
        if let Some(position) = events.position(|(expected, actual)| self.event_differs(expected, actual)) {
            return Some(Divergence::Event(position));
        }
        if expected.abort.is_some() != actual.abort.is_some() {
            return Some(Divergence::Ending);
        }
        if expected.events.len() != actual.events.len() {
            return Some(Divergence::Event(expected.events.len().min(actual.events.len())));
        }
        if let Some(&position) = actual.freed.iter().find(|position| !expected.freed.contains(position)) {
            return Some(Divergence::Freed(position));
        }
        for global in &expected.globals {
            let Some(after) = actual.global(&global.name).filter(|after| after.ty.dims() == global.ty.dims()) else {
                self.incomparable |= global.is_used();
                continue;
            };
            match (global.is_used() || after.is_used()).then(|| global.contents().zip(after.contents())) {
                Some(Some((expected, actual))) if self.value_differs(&expected, &actual) => {
                    return Some(Divergence::Global(global.name.clone()));
                }
                Some(None) => self.incomparable = true,
                _ => {}
            }
        }
        None
    }
}

/// A tensor argument that became a memref is the callee's to overwrite.
pub(crate) fn is_compared(actual: &Output, expected: &Evaluation) -> bool {
    actual.argument.is_none() || expected.outputs.iter().any(|output| output.argument == actual.argument)
}

/// Compares what a program computed after a pass with what it computed before, on the same inputs.
pub fn compare(expected: &Evaluation, actual: &Evaluation) -> Comparison {
    let mut tally = Tally::default();
    if let Some(divergence) = tally.divergence(&expected.effects, &actual.effects) {
        return Comparison::Diverges(divergence);
    }
    let actual: Vec<&Output> = actual.outputs.iter().filter(|output| is_compared(output, expected)).collect();
    // Lowering turns index into i64 and tensors into memrefs, and neither changes what is computed.
    let kind = |output: &Output| {
        (
            output.argument,
            output.ty.representation(),
            if output.ty.is_vector() { output.ty.rank() } else { None },
            output.ty.shaped().is_some(),
        )
    };
    if !expected.outputs.iter().map(kind).eq(actual.iter().map(|output| kind(output))) {
        return Comparison::Incomparable;
    }
    for (output, (expected, actual)) in expected.outputs.iter().zip(actual).enumerate() {
        if let Some(lanes) = tally.differences(&expected.datum, &actual.datum, &expected.ty) {
            return Comparison::Differs { output, lanes };
        }
    }
    if tally.incomparable {
        return Comparison::Incomparable;
    }
    if tally.unjudged && !tally.judged { Comparison::NothingToCompare } else { Comparison::Refines }
}

/// Compares the constants that native code returned with the interpreter's evaluation. Also gives them as outputs.
pub fn compare_native(expected: &Evaluation, returned: &[Attr]) -> (Comparison, Vec<Output>) {
    let output =
        |(expected, attr): (&Output, &Attr)| Some(Output { datum: Datum::from_attr(attr).ok()?, ..expected.clone() });
    match expected.outputs.iter().zip(returned).map(output).collect::<Option<Vec<_>>>() {
        Some(outputs) if outputs.len() == returned.len() => {
            // Native code shows its outputs only.
            let alone = |outputs| Evaluation { outputs, effects: Effects::default(), ..*expected };
            let actual = alone(outputs);
            (compare(&alone(expected.outputs.clone()), &actual), actual.outputs)
        }
        _ => (Comparison::Incomparable, Vec::new()),
    }
}
