//! Puts a compiler written in Rust under plumbline's generators and oracles, in `cargo fuzz` or in `proptest`.
//!
//! ```
//! use plumbline_campaign::harness::{Case, CompileError, RustCompiler};
//! use plumbline_ir::Module;
//!
//! struct Tidy;
//!
//! impl RustCompiler for Tidy {
//!     const DIALECTS: &[&str] = &["arith"];
//!
//!     fn compile(program: &Module) -> Result<Module, CompileError> {
//!         let mut program = program.clone();
//!         program.remove_dead_ops();
//!         Ok(program)
//!     }
//! }
//!
//! Case::<Tidy>::from_seed(7).check()?;
//! # Ok::<(), plumbline_campaign::harness::Bug>(())
//! ```

#[doc(hidden)]
pub mod builtin;
mod relayout;
mod trial;

use std::fmt;
use std::marker::PhantomData;

use arbitrary::{Arbitrary, Unstructured};
pub use plumbline_compiler::CompileError;
use plumbline_generators::{Generator, Selection, entropy};
use plumbline_ir::{Module, Pipeline};
use plumbline_targets::{Batch, Goal, Info, Outcome, Reproducer, Target, TargetError};
use plumbline_targets::{TargetKind, builtin::in_process};

pub(crate) use trial::Trial;
pub use trial::{Bug, Verdict};

/// A compiler that runs in this process.
pub trait RustCompiler {
    /// What to generate for it, as `--dialect` names them.
    const DIALECTS: &[&str];

    /// Gives a program that means the same. [`CompileError::Unsupported`] skips the case; any other error is a bug,
    /// and so is a panic.
    fn compile(program: &Module) -> Result<Module, CompileError>;
}

/// A well-typed program for `C`, with inputs on which it is defined. `{:?}` prints it as a case file.
pub struct Case<C>(Result<Trial, String>, PhantomData<fn() -> C>);

impl<C: RustCompiler> Case<C> {
    /// The same seed gives the same case.
    pub fn from_seed(seed: u64) -> Case<C> {
        Case::draw(&mut Unstructured::new(&entropy(&[seed], 8192)))
    }

    fn draw(u: &mut Unstructured<'_>) -> Case<C> {
        let generator = Selection::new(C::DIALECTS, &[]).and_then(|ops| Generator::new(ops, Default::default()));
        let trial = generator.map(|generator| Trial::well_typed(u, &generator, Pipeline::default()));
        Case(trial.map_err(|error| error.to_string()), PhantomData)
    }

    /// Compiles the program, and holds the result against the reference interpreter.
    pub fn check(&self) -> Result<Verdict, Bug> {
        let mut info = Info::default();
        info.kind = TargetKind::ToIr;
        self.0.as_ref().map_err(|error| Bug(error.clone()))?.judge(&Adapter { info, compile: C::compile })
    }
}

impl<'a, C: RustCompiler> Arbitrary<'a> for Case<C> {
    fn arbitrary(u: &mut Unstructured<'a>) -> arbitrary::Result<Case<C>> {
        Ok(Case::draw(u))
    }
}

impl<C> fmt::Debug for Case<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.as_ref().map(|trial| trial.fmt(f)).unwrap_or_else(|error| f.write_str(error))
    }
}

struct Adapter {
    info: Info,
    compile: fn(&Module) -> Result<Module, CompileError>,
}

impl Target for Adapter {
    fn info(&self) -> &Info {
        &self.info
    }

    fn compile(&self, batch: &Batch<'_>) -> Result<Vec<Outcome>, TargetError> {
        let outcome = |program: &&Module| match batch.goal {
            Goal::Compile => in_process(|| (self.compile)(program).map(Outcome::Compiled), batch.goal),
            _ => Outcome::Lacks("a verifier".to_owned()),
        };
        Ok(batch.programs.iter().map(outcome).collect())
    }

    fn reproducer(&self, _program: &Module, _pipeline: &Pipeline) -> Result<Reproducer, TargetError> {
        Ok(Reproducer::default())
    }
}
