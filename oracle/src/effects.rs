//! All that a run does besides giving values to its caller.

use std::fmt;

use plumbline_ir::dialects::func::is_public;
use plumbline_ir::dialects::memref::MemRef;
use plumbline_ir::{Attr, Op, Sign, Type, int};

use crate::dialects::llvm::globals::seen_as_memref;
use crate::machine::Machine;
use crate::stop::{Result, Stop, Verified};
use crate::{Datum, Lane, Output};

/// The most events, lanes and bytes of text in one run's trace.
const MAX_TRACE: usize = 1 << 21;

#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Effects {
    pub events: Vec<Event>,
    /// The assertion that stopped the run. Nothing but the events is seen then.
    pub abort: Option<Abort>,
    /// The positions of the memref arguments that were freed.
    pub freed: Vec<usize>,
    /// Sorted by name.
    pub globals: Vec<Global>,
}

/// Printing is split at each number, so that it is the same however a lowering divides it among ops and calls.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event {
    /// All the text between two other events.
    Text(String),
    /// A printed scalar. An integer is widened to 128 bits, as its printed value.
    Number(Output),
    /// A call of a function without a body. A memref is given by its contents at that moment.
    Call { callee: String, args: Vec<Output> },
}

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Abort {
    pub message: String,
    /// Where the assertion starts in its source, in bytes.
    pub offset: usize,
    /// It was one of several iterations that have no order, so the others may or may not have run.
    pub(crate) unordered: bool,
}

/// A public global that is not constant.
#[derive(Clone, Debug, PartialEq)]
pub struct Global {
    pub name: String,
    pub(crate) ty: Type,
    contents: Contents,
}

#[derive(Clone, Debug, PartialEq)]
enum Contents {
    /// The run never asked for it. The initial value may be large, so it is only read when it has to be.
    Initial(Attr),
    Final(Datum),
}

/// The events of a run so far.
#[derive(Debug, Default)]
pub(crate) struct Trace {
    pub events: Vec<Event>,
    /// Whether the code that is running is one of several iterations that have no order.
    pub unordered: bool,
    /// The last event, if it is a line from C's `puts`.
    pub last_line: String,
    size: usize,
}

impl Effects {
    /// Whether a caller can see all of the run in its outputs and globals.
    pub fn is_quiet(&self) -> bool {
        self.events.is_empty() && self.abort.is_none() && self.freed.is_empty()
    }

    pub fn global(&self, name: &str) -> Option<&Global> {
        self.globals.binary_search_by(|global| global.name.as_str().cmp(name)).ok().map(|at| &self.globals[at])
    }
}

impl Global {
    pub(crate) fn all(m: &Machine<'_>) -> Result<Vec<Global>> {
        let (memory, mut globals) = (&m.world.memory, Vec::new());
        let as_memref = |op: &Op| {
            if !(op.is(MemRef::Global) && is_public(op) && !op.is_set("constant")) {
                return seen_as_memref(op);
            }
            Some((op.attr("type")?.as_type()?.clone(), op.attr("initial_value")?.clone()))
        };
        for (&name, op) in m.symbols {
            let Some((ty, initial)) = as_memref(op) else { continue };
            let contents = match memory.globals.get(name) {
                Some(memref) => Contents::Final(memory.read(memref)?.into()),
                None => Contents::Initial(initial),
            };
            globals.push(Global { name: name.to_owned(), ty, contents });
        }
        globals.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(globals)
    }

    /// Whether the run asked for its buffer.
    pub fn is_used(&self) -> bool {
        matches!(self.contents, Contents::Final(_))
    }

    /// What it holds after the run. `None` for an initial value that the interpreter cannot read.
    pub fn contents(&self) -> Option<Output> {
        let datum = match &self.contents {
            Contents::Final(datum) => datum.clone(),
            Contents::Initial(Attr::Unit) => {
                Datum::filled(&Type::tensor(self.ty.dims()?, self.ty.elem().clone()), Lane::UNINITIALISED).ok()?
            }
            Contents::Initial(value) => Datum::from_attr(value).ok()?,
        };
        Some(Output::new(&self.ty, datum))
    }
}

impl Trace {
    fn grow(&mut self, size: usize) -> Result<()> {
        if self.unordered {
            return Err(Stop::Unclear("iterations that have no order print, or call an external function"));
        }
        self.size += size;
        self.last_line.clear();
        if self.size > MAX_TRACE { Err(Stop::Limit("what is printed or passed to external functions")) } else { Ok(()) }
    }

    pub fn text(&mut self, text: &str) -> Result<()> {
        self.grow(text.len())?;
        match self.events.last_mut() {
            Some(Event::Text(earlier)) => earlier.push_str(text),
            _ if text.is_empty() => {}
            _ => self.events.push(Event::Text(text.to_owned())),
        }
        Ok(())
    }

    /// Prints a scalar. Booleans, indices and unsigned integers have no sign; other integers do.
    pub fn number(&mut self, mut lane: Lane, ty: &Type) -> Result<()> {
        self.grow(4)?;
        let width = ty.width().verified()?;
        let ty = match ty {
            Type::Float(_) => ty.clone(),
            Type::Index | Type::Int(1, _) | Type::Int(_, Sign::Unsigned) => Type::Int(128, Sign::Unsigned),
            _ => {
                lane.bits = int::signed(lane.bits, width) as u128;
                Type::Int(128, Sign::Signed)
            }
        };
        self.events.push(Event::Number(Output::new(&ty, lane.into())));
        Ok(())
    }

    pub fn call(&mut self, callee: &str, args: Vec<Output>) -> Result<()> {
        self.grow(callee.len() + args.iter().map(|arg| 4 + arg.datum.lanes().len()).sum::<usize>())?;
        self.events.push(Event::Call { callee: callee.to_owned(), args });
        Ok(())
    }
}

/// What is printed, as it is; a call as `@callee(arguments)`.
impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Event::Text(text) => f.write_str(text),
            Event::Number(number) => number.fmt(f),
            Event::Call { callee, args } => {
                write!(f, "@{callee}({})", args.iter().map(Output::with_shape).collect::<Vec<_>>().join(", "))
            }
        }
    }
}
