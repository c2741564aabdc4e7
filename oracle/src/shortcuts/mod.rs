//! The common case of the scalar ops that fill inner loops, with operands and attributes looked up beforehand.
//!
//! A shortcut gives up, and changes nothing, wherever the op would stop the run or compute poison. The op is then run
//! as any other, so a shortcut need not know what goes wrong. An op without a shortcut is only slower.

mod access;
mod numbers;
mod pointers;

use plumbline_ir::Op;

use crate::World;
use crate::values::Slot;

/// Runs one op, or gives up with `None`.
pub(crate) type Shortcut = Box<dyn Fn(&mut World) -> Option<()> + Send + Sync>;

/// For an op that has passed its checks, with the slots of its operands and of its first result.
pub(crate) fn find(op: &Op, operands: &[Slot], result: Option<Slot>) -> Option<Shortcut> {
    if op.results.len() > 1 || !op.regions.is_empty() {
        return None;
    }
    access::find(op, operands, result)
        .or_else(|| pointers::find(op, operands, result))
        .or_else(|| numbers::find(op, operands, result?))
}
