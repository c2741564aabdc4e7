//! A compiler with one rewrite: it swaps the operands of the ops that `SWAPS` names.

use plumbline_campaign::harness::{CompileError, RustCompiler};
use plumbline_ir::Module;

/// With `CARELESS`, it takes subtraction to commute.
pub struct Commute<const CARELESS: bool = false>;

const SWAPS: [&str; 3] = ["arith.addi", "arith.muli", "arith.xori"];

impl<const CARELESS: bool> RustCompiler for Commute<CARELESS> {
    const DIALECTS: &[&str] = &["arith"];

    fn compile(program: &Module) -> Result<Module, CompileError> {
        let mut program = program.clone();
        program.walk_mut(&mut |op| {
            if SWAPS.contains(&op.name()) || (CARELESS && op.name() == "arith.subi") {
                op.operands.reverse();
            }
        });
        Ok(program)
    }
}
