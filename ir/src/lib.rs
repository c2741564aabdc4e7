//! MLIR as plumbline sees it: types, attributes and ops, with a parser, a printer and named typing rules.
//!
//! ```
//! let module = plumbline_ir::parse("func.func @f(%x: i8) -> i4 {
//!   %y = arith.extsi %x : i8 to i4
//!   return %y : i4
//! }")?;
//! let verdict = plumbline_ir::verify(&module);
//! assert_eq!(verdict.violations[0].name(), "arith.extsi.widens");
//! # Ok::<(), plumbline_ir::ParseError>(())
//! ```
//!
//! The modules hidden from these docs serve plumbline's own crates and change with them.

#[doc(hidden)]
pub mod adapters;
#[doc(hidden)]
pub mod affine;
mod attr;
#[doc(hidden)]
pub mod decl;
#[doc(hidden)]
pub mod dialects;
mod float;
mod function;
#[doc(hidden)]
pub mod guesses;
#[doc(hidden)]
pub mod int;
mod module;
mod nesting;
mod op;
mod parse;
mod pipeline;
mod placement;
mod print;
pub mod registry;
#[doc(hidden)]
pub mod schedule;
mod source;
#[doc(hidden)]
pub mod source_signature;
mod types;
mod verify;
#[doc(hidden)]
pub mod versions;

pub use attr::{Attr, Attrs, Dense};
#[doc(hidden)]
pub use dialects::{Dialect, OpKind};
pub use float::{Float, Rounding};
#[doc(hidden)]
pub use function::{is_public, signature, update_signature};
pub use module::Module;
pub use op::{Block, Op, OpName, Region, Value, ValueId, types_of};
pub use parse::{
    MAX_DEPTH, MAX_INPUT_BYTES, ParseError, parse, parse_attr, parse_literal, parse_piece, parse_to_run, parse_type,
    reproducer_pipeline,
};
pub use pipeline::{Pass, PassOption, PassOptions, Pipeline, PipelineError};
pub use placement::Placement;
pub use print::Literal;
pub use source::{Piece, Source};
pub use types::{Container, DYNAMIC, Shaped, Sign, Signature, Type};
pub use verify::{Definition, Scope, Verdict, Violation, rules_of, verify, verify_op};
