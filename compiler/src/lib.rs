//! The built-in compiler: the target that needs no installation, and whose bugs can be switched on.
//!
//! It shares the IR's data structures with the rest of plumbline and nothing that it is judged by: the verifier and
//! the arithmetic are its own. `verify` checks programs, `passes` rewrites scalar code and TOSA, and `kernel` lowers
//! kernels to registers.
//!
//! ```
//! let module = plumbline_ir::parse("func.func @f(%x: i8) -> i8 {
//!   %y = arith.subi %x, %x : i8
//!   return %y : i8
//! }")?;
//! let compiled = plumbline_compiler::Compiler::default().compile(&module, &"--canonicalize".parse()?)?;
//! assert!(compiled.counted_ops().is_empty());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod fault;
mod kernel;
mod number;
mod passes;
mod rewrite;
mod verify;

use plumbline_ir::{Module, Pipeline};

use fault::Faults;
pub use fault::{FAULTS, FaultInfo, UnknownFault};
pub use kernel::Layout;
#[doc(hidden)]
pub use passes::lowers_tosa;
pub use passes::{passes, usual_pipelines};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum CompileError {
    /// The verifier rejects the program.
    #[error("{0}")]
    Invalid(String),
    /// The program may be valid, but the compiler does not handle it.
    #[error("not supported: {0}")]
    Unsupported(String),
    /// A pass failed on a program that it should handle.
    #[error("internal error: {0}")]
    Internal(String),
    /// The verifier rejects what a pass made of a valid program.
    #[error("{0}")]
    InvalidOutput(String),
    /// A pass would have gone on for ever.
    #[error("the rewrites never settle")]
    Endless,
}

/// The default compiler has no fault switched on.
#[derive(Clone, Debug, Default)]
pub struct Compiler {
    faults: Faults,
}

impl Compiler {
    /// A compiler with some of the [`FAULTS`] switched on.
    pub fn new(faults: &[String]) -> Result<Compiler, UnknownFault> {
        Faults::named(faults).map(|faults| Compiler { faults })
    }

    /// `Unsupported` means that nothing is wrong with the ops that it knows, but that there are others.
    pub fn verify(&self, module: &Module) -> Result<(), CompileError> {
        verify::module(module, self.faults)
    }

    /// Runs the passes, and the verifier before and after each. Outside kernels, ops that they do not know stay.
    pub fn compile(&self, module: &Module, pipeline: &Pipeline) -> Result<Module, CompileError> {
        if let Err(invalid @ CompileError::Invalid(_)) = self.verify(module) {
            return Err(invalid);
        }
        let mut module = module.clone();
        for pass in &pipeline.passes {
            if passes::run(pass, &mut module, self.faults)?
                && let Err(CompileError::Invalid(problem)) = self.verify(&module)
            {
                return Err(CompileError::InvalidOutput(problem));
            }
        }
        Ok(module)
    }
}
