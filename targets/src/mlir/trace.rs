//! Runs batches with breakpoints in the tool, and tells which program reached each new block.
//!
//! A marker pass runs before each program's passes, so the events of a run say whose turn it is. A tool that lacks that
//! pass gets each program in a piece of its own, and its output says which piece it has come to.

use std::cell::RefCell;

use plumbline_ir::{Pass, Pipeline};

use super::Mlir;
use super::batch::{GROUP, Job};
use super::tool::{GENERIC, PROBE_TIME, Tool};
use crate::coverage::events::Event;
use crate::coverage::{Preload, protocol};
use crate::process::Limits;
use crate::{Batch, BlockId, Code, Instrument, Instrumented, NoCoverage, Outcome, TargetError};

/// It changes nothing, and prints a few words that `preload/coverage.rs` turns into an event.
const MARKER: &str = "print-op-stats";
/// The list has to fit into the tool's first read of its input.
const MOST_WATCHED: usize = 1800;

struct Traced<'m> {
    mlir: &'m Mlir,
    tool: Tool,
    code: Code,
    has_marker: bool,
    _preload: Preload,
}

/// One batch on its way through the traced tool.
pub(super) struct Trace<'t> {
    traced: &'t Traced<'t>,
    watched: &'t [BlockId],
    /// For each program.
    reached: RefCell<Vec<Vec<BlockId>>>,
}

/// What else tells how far a process had come.
pub(super) struct Landmarks {
    /// Where each error is in standard error, with its piece.
    pub errors: Vec<(usize, usize)>,
    /// Where each printed piece ends in standard output, with its number.
    pub printed: Vec<(usize, usize)>,
}

/// How far a process has come.
#[derive(Clone, Copy)]
enum Place {
    /// It reads this piece.
    Reading(usize),
    /// The passes are on a piece, and have begun so many of its programs.
    Passes(usize, usize),
}

impl Place {
    /// The piece that is being read, or will be next.
    fn next_piece(self) -> usize {
        match self {
            Place::Reading(piece) => piece,
            Place::Passes(piece, _) => piece + 1,
        }
    }

    /// What a piece of one program reaches is that program's, even while it is read.
    fn program(self, groups: &[Vec<usize>]) -> Option<usize> {
        match self {
            Place::Reading(piece) => groups.get(piece).filter(|group| group.len() == 1)?.first().copied(),
            Place::Passes(piece, begun) => groups.get(piece)?.get(begun.checked_sub(1)?).copied(),
        }
    }
}

/// Calls `reached` for each block, with its program if that can be told. Gives the program at which the events end.
fn follow(
    events: &[(usize, Event)],
    landmarks: &Landmarks,
    groups: &[Vec<usize>],
    mut reached: impl FnMut(BlockId, Option<usize>),
) -> Option<usize> {
    let (mut place, mut errors) = (Place::Reading(0), landmarks.errors.iter().peekable());
    for &(at, event) in events {
        // A piece that cannot be read meets no marker.
        while let Some(&(_, piece)) = errors.next_if(|error| error.0 < at) {
            if piece >= place.next_piece() && landmarks.printed.iter().all(|printed| printed.1 != piece) {
                place = Place::Reading(piece + 1);
            }
        }
        match (event, place) {
            (Event::Reached(block), _) => reached(block, place.program(groups)),
            (Event::Piece, _) => place = Place::Passes(place.next_piece(), 0),
            (Event::Program, Place::Passes(piece, begun)) => place = Place::Passes(piece, begun + 1),
            (Event::Program, Place::Reading(_)) => {}
            (Event::Printed(length), _) => {
                let done = landmarks.printed.iter().take_while(|printed| printed.0 < length).last();
                if let Some(&(_, piece)) = done.filter(|done| done.1 + 1 >= place.next_piece()) {
                    place = Place::Reading(piece + 1);
                }
            }
        }
    }
    place.program(groups)
}

impl Trace<'_> {
    pub fn tool(&self) -> &Tool {
        &self.traced.tool
    }

    pub fn group_size(&self) -> usize {
        if self.traced.has_marker { GROUP } else { 1 }
    }

    /// The line that starts the input.
    pub fn heading(&self) -> String {
        let numbers: String = self.watched.iter().take(MOST_WATCHED).map(|block| format!(" {}", block.0)).collect();
        format!("{}{numbers} .\n", protocol::WATCH)
    }

    /// The flag that runs `pipeline` on each program of a piece, between markers. `None` if the tool has none.
    pub fn marked(&self, pipeline: &Pipeline) -> Option<String> {
        if !self.traced.has_marker {
            return None;
        }
        let inner = Pipeline::from([&[Pass::new(MARKER, "json=true")], &pipeline.passes[..]].concat());
        Some(format!("--pass-pipeline=builtin.module({MARKER},{},{MARKER}{{json=true}})", inner.textual()))
    }

    /// Notes what one process reached. Gives the program that it was at when it ended.
    pub fn note(&self, events: &[(usize, Event)], landmarks: &Landmarks, groups: &[Vec<usize>]) -> Option<usize> {
        let mut reached = self.reached.borrow_mut();
        follow(events, landmarks, groups, |block, program| {
            if (self.traced.code.reach(block) || !self.watched.is_empty())
                && let Some(program) = program
            {
                reached[program].push(block);
            }
        })
    }
}

impl Instrument for Mlir {
    fn instrument(&self) -> Result<Box<dyn Instrumented + '_>, NoCoverage> {
        const SAMPLE: &str = "module attributes {plumbline.sample} {}";
        let mut preload = Preload::new()?;
        let run = |tool: &Tool| {
            tool.transform(&GENERIC, format!("{}\n{SAMPLE}", protocol::WATCH).as_bytes(), Limits::new(PROBE_TIME))
        };
        let code = preload.instrument(&run(&self.tool.traced(preload.environment()?, &self.info.settings))?.stderr)?;
        let tool = self.tool.traced(preload.environment()?, &self.info.settings);
        let (plain, traced) = (run(&self.tool)?, run(&tool)?);
        for (_, event) in traced.events {
            if let Event::Reached(block) = event {
                code.reach(block);
            }
        }
        if !traced.succeeded || traced.stdout != plain.stdout || code.reached_blocks() == 0 {
            return Err(NoCoverage::Disturbed);
        }
        let mut traced = Traced { mlir: self, tool, code, has_marker: true, _preload: preload };
        traced.has_marker = traced.marks_programs()?;
        Ok(Box::new(traced))
    }
}

impl Traced<'_> {
    fn trace<'t>(&'t self, programs: usize, watched: &'t [BlockId]) -> Trace<'t> {
        Trace { traced: self, watched, reached: vec![Vec::new(); programs].into() }
    }

    /// Whether the tool has the marker pass, and that prints what the library expects.
    fn marks_programs(&self) -> Result<bool, TargetError> {
        let (trace, none) = (self.trace(2, &[]), Pipeline::default());
        let job = Job { trace: Some(&trace), ..self.mlir.job(&none, &[], PROBE_TIME.into()) };
        let ran = job.process(&["", ""], &[vec![0, 1]])?.ran;
        let markers = ran.events.iter().filter(|(_, event)| matches!(event, Event::Piece | Event::Program));
        Ok(ran.succeeded && markers.count() == 4)
    }
}

impl Instrumented for Traced<'_> {
    fn code(&self) -> &Code {
        &self.code
    }

    fn compile(&self, batch: &Batch<'_>, watched: &[BlockId]) -> Result<Vec<(Outcome, Vec<BlockId>)>, TargetError> {
        let spelled = self.mlir.texts(batch)?;
        let trace = self.trace(spelled.iter().flatten().count(), watched);
        let outcomes = self.mlir.outcomes(batch, &spelled, Some(&trace))?;
        let mut reached = trace.reached.into_inner().into_iter();
        let blocks = spelled.iter().map(|text| text.as_ref().ok().and_then(|_| reached.next()).unwrap_or_default());
        Ok(outcomes.into_iter().zip(blocks).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn owners(events: &[(usize, Event)], landmarks: &Landmarks, groups: &[Vec<usize>]) -> Vec<Option<usize>> {
        let mut owners = Vec::new();
        let last = follow(events, landmarks, groups, |_, program| owners.push(program));
        [owners, vec![last]].concat()
    }

    const HIT: Event = Event::Reached(BlockId(0));

    #[test]
    fn markers_say_whose_turn_it_is_past_a_piece_that_cannot_be_read() {
        use Event::{Piece, Program};
        let first = [HIT, Piece, Program, HIT, Program, HIT, Program, HIT].map(|event| (0, event));
        let third = [Piece, Program, Program, HIT].map(|event| (40, event));
        let landmarks = Landmarks { errors: vec![(0, 1)], printed: vec![(5000, 0)] };
        let owners = owners(&[&first[..], &third].concat(), &landmarks, &[vec![0, 1], vec![2, 3], vec![4, 5]]);
        assert_eq!(owners, [None, Some(0), Some(1), None, Some(5), Some(5)]);
    }

    #[test]
    fn without_markers_the_output_says_it() {
        let events = [HIT, Event::Printed(4096), HIT, Event::Printed(8192), HIT].map(|event| (0, event));
        let landmarks = Landmarks { errors: Vec::new(), printed: vec![(300, 0), (4900, 1)] };
        assert_eq!(owners(&events, &landmarks, &[vec![7], vec![8], vec![9]]), [Some(7), Some(8), Some(9), Some(9)]);
    }
}
