//! Whether one evaluation refines another: poison may become anything, a defined value nothing else.

use plumbline_ir::{Attr, Type};

use crate::refinement::lane_refines;
use crate::{Datum, Evaluation, Output};

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Comparison {
    /// At least one lane was compared, or there are none, and all agree.
    Refines,
    /// The first output that is wrong, by its position in the expected evaluation, and its wrong lanes. No lanes
    /// means that its shape is wrong.
    Differs { output: usize, lanes: Vec<usize> },
    /// No lane is known exactly enough on both sides.
    NothingToCompare,
    /// The outputs are of other kinds, so the function's signature has changed.
    Incomparable,
}

#[derive(Default)]
struct Tally {
    judged: bool,
    unjudged: bool,
}

impl Tally {
    /// The wrong lanes, if anything is wrong.
    fn differences(&mut self, expected: &Datum, actual: &Datum, ty: &Type) -> Option<Vec<usize>> {
        if let (Datum::Tuple(expected), Datum::Tuple(actual), Type::Tuple(types)) = (expected, actual, ty) {
            let mut items = expected.iter().zip(actual.iter()).zip(types.iter());
            return items.find_map(|((expected, actual), ty)| self.differences(expected, actual, ty));
        }
        if expected.dims() != actual.dims() {
            // A vector's shape is in its type, so only a new signature changes it. In `llvm`, rank 0 becomes rank 1.
            self.unjudged |= ty.is_vector();
            return (!ty.is_vector()).then(Vec::new);
        }
        let mut wrong = Vec::new();
        for (position, (&expected, &actual)) in expected.lanes().iter().zip(actual.lanes()).enumerate() {
            match lane_refines(expected, actual, ty.float()) {
                None => self.unjudged = true,
                Some(true) => self.judged = true,
                Some(false) => wrong.push(position),
            }
        }
        Some(wrong).filter(|wrong| !wrong.is_empty())
    }
}

/// Compares what a program computed after a pass with what it computed before, on the same inputs.
pub fn compare(expected: &Evaluation, actual: &Evaluation) -> Comparison {
    // A tensor argument that became a memref is the callee's to overwrite.
    let wanted =
        |output: &&Output| output.argument.is_none() || expected.outputs.iter().any(|e| e.argument == output.argument);
    let actual: Vec<&Output> = actual.outputs.iter().filter(wanted).collect();
    // Lowering turns index into i64 and tensors into memrefs, and neither changes what is computed.
    let kind = |output: &Output| {
        (
            output.argument,
            output.ty.width(),
            output.ty.float(),
            output.ty.rank().filter(|_| output.ty.is_vector()),
            output.ty.shaped().is_some(),
        )
    };
    if !expected.outputs.iter().map(kind).eq(actual.iter().map(|output| kind(output))) {
        return Comparison::Incomparable;
    }
    let mut tally = Tally::default();
    for (output, (expected, actual)) in expected.outputs.iter().zip(actual).enumerate() {
        if let Some(lanes) = tally.differences(&expected.datum, &actual.datum, &expected.ty) {
            return Comparison::Differs { output, lanes };
        }
    }
    if tally.unjudged && !tally.judged { Comparison::NothingToCompare } else { Comparison::Refines }
}

/// Compares the constants that native code returned with the interpreter's evaluation. Also gives them as outputs.
pub fn compare_native(expected: &Evaluation, returned: &[Attr]) -> (Comparison, Vec<Output>) {
    let output =
        |(expected, attr): (&Output, &Attr)| Some(Output { datum: Datum::from_attr(attr).ok()?, ..expected.clone() });
    match expected.outputs.iter().zip(returned).map(output).collect::<Option<Vec<_>>>() {
        Some(outputs) if outputs.len() == returned.len() => {
            let actual = Evaluation { outputs, ..*expected };
            (compare(expected, &actual), actual.outputs)
        }
        _ => (Comparison::Incomparable, Vec::new()),
    }
}
