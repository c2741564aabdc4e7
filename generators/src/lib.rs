//! Programs, ill-typed mutants, inputs and pass pipelines, all drawn from [`arbitrary::Unstructured`], so that a seeded
//! stream and libFuzzer feed the same code.
//!
//! ```
//! use arbitrary::Unstructured;
//! use plumbline_generators::{Generator, Selection, entropy};
//!
//! let generator = Generator::new(Selection::new(&["arith"], &[])?, Default::default())?;
//! let bytes = entropy(&[7], 8192);
//! let mut u = Unstructured::new(&bytes);
//! let profile = generator.profile(&mut u);
//! let program = generator.program(&mut u, &profile)?;
//! assert!(plumbline_ir::verify(&program.module).is_well_typed());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod builder;
mod config;
mod constants;
mod dialects;
mod discard;
mod draw;
mod generator;
mod inputs;
mod kernel;
mod learned;
mod mutants;
mod passes;
mod profile;
#[doc(hidden)]
pub mod schedules;
mod selection;
#[doc(hidden)]
pub mod stand_ins;
mod stock;
mod sweeps;
mod triton;
mod variations;

#[doc(hidden)]
pub use dialects::is_generated;
pub use discard::Discard;
pub use draw::entropy;
pub use generator::{Generator, NoCandidate, Program};
#[doc(hidden)]
pub use inputs::defined_inputs;
pub use inputs::{Inputs, inputs, is_unusual, plain_inputs};
pub use learned::{Definitions, DefinitionsError, LearnedMutant, Learner, learn_from_examples, learned_mutant};
pub use mutants::Mutant;
#[doc(hidden)]
pub use passes::{
    CANONICALIZE, Likelihood, PassMenu, PassScheduler, USUAL_PASSES, acts_on, allows_aliasing, bufferization,
    follows_data_flow, has_unlisted_options, is_listed, is_test_pass, leads_to, looks_for, lowering_likelihood,
    must_refuse, only_checks, preserves_meaning, reassociates, rewrites_comparisons, runs_code_of,
};
pub use profile::Profile;
pub use selection::{Selection, SelectionError};
#[doc(hidden)]
pub use stock::{is_stock_op, is_stock_pass};
#[doc(hidden)]
pub use sweeps::Sweep;
#[doc(hidden)]
pub use variations::{Corpus, Variant, cost, is_small, variation, windows};
