//! The reference interpreter, and the comparison of what two programs compute.
//!
//! ```
//! use plumbline_ir::{Attr, Type, parse};
//! use plumbline_oracle::{Comparison, Interpreter, compare};
//!
//! let before = parse("func.func @f(%x: i8) -> i8 { %y = arith.subi %x, %x : i8  return %y : i8 }")?;
//! let after = parse("func.func @f(%x: i8) -> i8 { return %x : i8 }")?;
//! let input = [Attr::int(3, Type::I8)];
//! let expected = Interpreter::new(&before).run("f", &input)?;
//! let actual = Interpreter::new(&after).run("f", &input)?;
//! assert!(matches!(compare(&expected, &actual), Comparison::Differs { .. }));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Programs must have passed [`plumbline_ir::verify`] without a violation.

mod compare;
mod cycle;
mod datum;
mod dialects;
mod effects;
mod external;
mod input;
mod interpreter;
mod lane;
mod loose;
mod machine;
mod memory;
mod output;
mod parts;
mod pointers;
mod refinement;
mod resolved;
mod scalable;
mod scalar;
mod shortcuts;
mod simulator;
mod site;
mod stop;
mod values;
mod verdict;

pub use compare::{Comparison, Divergence, compare, compare_native};
#[doc(hidden)]
pub use datum::{Array, Datum};
#[doc(hidden)]
pub use dialects::has_meaning;
pub use effects::{Abort, Effects, Event, Global};
pub use interpreter::{DEFAULT_STEPS, Evaluation, Interpreter};
#[doc(hidden)]
pub use lane::{Lane, State};
#[doc(hidden)]
pub use machine::World;
#[doc(hidden)]
pub use memory::{MemRef, Memory};
pub use output::Output;
pub use site::Site;
pub use stop::{Stop, Stopped};
#[doc(hidden)]
pub use values::Values;
pub use verdict::{Mismatch, Unjudged, Verdict};
