//! Judges a compiled program against its original on one input, and puts what is wrong into words.

use plumbline_ir::Attr;

use crate::compare::is_compared;
use crate::machine::ORDER_MATTERS;
use crate::memory::SHARED_WRITE;
use crate::stop::MASKED_OUT_OF_BOUNDS;
use crate::{
    Comparison, Divergence, Effects, Evaluation, Event, Interpreter, Output, Site, State, Stop, Stopped, World,
    compare, external,
};

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    Same,
    Wrong(Mismatch),
    NotJudged(Unjudged),
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Unjudged {
    #[error(transparent)]
    Stopped(Stop),
    #[error("no result is known exactly enough")]
    Inexact,
    #[error("the results are of other types, or a public global is gone")]
    TypesChanged,
    #[error("@{0} is not declared as it was before")]
    CalleeChanged(String),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Mismatch {
    /// The outputs that the compiled program gave, and the position of the first wrong one.
    Output { actual: Vec<Output>, position: usize },
    /// Why the compiled program gave no outputs.
    Stopped(String),
    /// What the original does, and what the compiled program does in its place.
    Effect { expected: String, actual: String },
}

impl From<Stop> for Verdict {
    fn from(stop: Stop) -> Verdict {
        Verdict::NotJudged(Unjudged::Stopped(stop))
    }
}

impl Interpreter<'_> {
    /// Runs this, the compiled program, on `inputs`. `expected` is what `original` gave for them.
    pub fn refines(&self, original: &Interpreter<'_>, entry: &str, inputs: &[Attr], expected: &Evaluation) -> Verdict {
        let mut verdict = self.verdict(original, entry, inputs, expected);
        if !matches!(verdict, Verdict::Wrong(_)) && (self.is_scalable() || original.is_scalable()) {
            verdict = self.mismatch_at_larger_vscale(original, entry, inputs, expected).map_or(verdict, Verdict::Wrong);
        }
        match verdict {
            Verdict::Wrong(_) if self.may_emulate_types_of(original) => {
                Stop::Unclear("the conversion may compute in 32 bits what the program computes in other types").into()
            }
            verdict => verdict,
        }
    }

    pub(crate) fn verdict(
        &self,
        original: &Interpreter<'_>,
        entry: &str,
        inputs: &[Attr],
        expected: &Evaluation,
    ) -> Verdict {
        let mut run = self.run_explained(entry, inputs);
        if run.as_ref().is_err_and(|stopped| stopped.stop == SHARED_WRITE) {
            // The original made no such write, so the passes put it there, and must be right in the finished code.
            run = self.run_in(&mut World { tensors_are_views: true, ..World::default() }, entry, inputs);
        }
        if run.as_ref().is_err_and(|stopped| stopped.stop == MASKED_OUT_OF_BOUNDS) {
            // The original had no such transfer, so this is what the passes mean by one.
            run = self.run_in(&mut World { masks_excuse_bounds: true, ..World::default() }, entry, inputs);
        }
        let events = run.as_ref().map_or_else(|stopped| &stopped.events, |actual| &actual.effects.events);
        if let Some(callee) = self.changed_callee(original, events) {
            return Verdict::NotJudged(Unjudged::CalleeChanged(callee.to_owned()));
        }
        match run {
            Ok(actual) => compared(expected, actual),
            // The original had no race, so the passes brought it in. One legal order that goes wrong proves that.
            Err(stopped) if stopped.stop == ORDER_MATTERS => {
                let forwards = self.run_in(&mut World { only_forwards: true, ..World::default() }, entry, inputs);
                match forwards.map(|actual| compared(expected, actual)) {
                    Ok(wrong @ Verdict::Wrong(_)) => wrong,
                    _ => stopped.stop.into(),
                }
            }
            Err(stopped) if self.is_only_speculation(&stopped, entry, inputs, expected) => {
                Stop::Unclear("a cast or a view is undefined, but its result is never used").into()
            }
            Err(stopped) => stopped_early(expected, *stopped),
        }
    }

    /// Whether the run goes wrong only in views that nothing uses. Their descriptions call that an error, but their
    /// traits let passes hoist them out of code that never runs.
    fn is_only_speculation(&self, stopped: &Stopped, entry: &str, inputs: &[Attr], expected: &Evaluation) -> bool {
        matches!(stopped.stop, Stop::Undefined(_))
            && stopped.site.as_ref().is_some_and(Site::is_pure_view)
            && self
                .run_in(&mut World { defers_views: true, ..World::default() }, entry, inputs)
                .is_ok_and(|actual| !matches!(compared(expected, actual), Verdict::Wrong(_)))
    }

    fn changed_callee<'e>(&self, original: &Interpreter<'_>, events: &'e [Event]) -> Option<&'e str> {
        let callees = events.iter().filter_map(|event| match event {
            Event::Call { callee, .. } => Some(callee.as_str()),
            _ => None,
        });
        callees.collect::<std::collections::BTreeSet<_>>().into_iter().find(|&callee| {
            !external::means_the_same(callee, original.symbols.get(callee).copied(), self.symbols.get(callee).copied())
        })
    }
}

fn stopped_early(expected: &Evaluation, stopped: Stopped) -> Verdict {
    match stopped.stop {
        Stop::Unclear(_) | Stop::Unsupported(_) | Stop::Limit(_) => stopped.stop.into(),
        Stop::UsesPoison(_) if expected.saw_poison => stopped.stop.into(),
        // An iteration that the original never reached may have been undefined all along.
        _ if expected.effects.abort.as_ref().is_some_and(|abort| abort.unordered) => {
            Stop::Unclear("an assertion fails among iterations that have no order").into()
        }
        _ if expected.outputs.is_empty() && !expected.effects.is_quiet() => {
            Verdict::Wrong(Mismatch::Effect { expected: summary(&expected.effects), actual: stopped.to_string() })
        }
        _ => Verdict::Wrong(Mismatch::Stopped(stopped.to_string())),
    }
}

/// Whether the program itself promises nothing of its outputs, however exactly they were computed.
fn leaves_all_open(evaluation: &Evaluation) -> bool {
    let mut lanes = evaluation.outputs.iter().flat_map(|output| output.datum.lanes()).peekable();
    lanes.peek().is_some() && lanes.all(|lane| lane.state >= State::Unspecified)
}

fn compared(expected: &Evaluation, actual: Evaluation) -> Verdict {
    Verdict::Wrong(match compare(expected, &actual) {
        Comparison::Refines => return Verdict::Same,
        Comparison::NothingToCompare if leaves_all_open(expected) => {
            return Stop::Unclear("every result is poison, uninitialised or left open").into();
        }
        Comparison::NothingToCompare => return Verdict::NotJudged(Unjudged::Inexact),
        Comparison::Incomparable => return Verdict::NotJudged(Unjudged::TypesChanged),
        Comparison::Differs { output, .. } => {
            let compared = actual.outputs.into_iter().filter(|output| is_compared(output, expected));
            Mismatch::Output { actual: compared.collect(), position: output }
        }
        Comparison::Diverges(Divergence::Ending) if actual.effects.abort.is_some() && !expected.outputs.is_empty() => {
            Mismatch::Stopped(ending(&actual.effects))
        }
        Comparison::Diverges(divergence) => Mismatch::Effect {
            expected: describe(&expected.effects, &divergence),
            actual: describe(&actual.effects, &divergence),
        },
    })
}

/// One run's side of a divergence.
fn describe(effects: &Effects, divergence: &Divergence) -> String {
    match divergence {
        &Divergence::Event(position) => match effects.events.get(position) {
            Some(_) if position == 0 => event(&effects.events, position),
            Some(_) => format!("{} (event {})", event(&effects.events, position), position + 1),
            None => format!("{} with no further event", ending(effects)),
        },
        Divergence::Ending => ending(effects),
        Divergence::Freed(position) if effects.freed.contains(position) => format!("%arg{position} is freed"),
        Divergence::Freed(position) => format!("%arg{position} stays alive"),
        Divergence::Global(name) => match effects.global(name).and_then(|global| global.contents()) {
            Some(contents) => format!("@{name} = {contents}"),
            None => format!("no @{name}"),
        },
    }
}

/// The call at `position`, or what is printed from a little before it to a little after.
fn event(events: &[Event], position: usize) -> String {
    /// How many events on either side are shown, within one line.
    const AROUND: usize = 8;
    let is_call = |event: &Event| matches!(event, Event::Call { .. });
    if is_call(&events[position]) {
        return format!("calls {}", events[position]);
    }
    let in_line = |event: &&Event| !is_call(event) && !matches!(event, Event::Text(text) if text.contains('\n'));
    let before = events[..position].iter().rev().take(AROUND).take_while(in_line).count();
    let after = events[position + 1..].iter().take(AROUND).take_while(in_line).count();
    let text: String = events[position - before..=position + after].iter().map(Event::to_string).collect();
    if before + after == 0 && matches!(events[position], Event::Number(_)) {
        format!("prints {text}")
    } else {
        format!("prints {text:?}")
    }
}

fn ending(effects: &Effects) -> String {
    match &effects.abort {
        Some(abort) => format!("an assertion fails: {:?}", abort.message),
        None => "returns".to_owned(),
    }
}

/// A run that has no outputs.
fn summary(effects: &Effects) -> String {
    match effects.events.len() {
        0 => ending(effects),
        _ => format!("{}, and in the end {}", event(&effects.events, 0), ending(effects)),
    }
}
