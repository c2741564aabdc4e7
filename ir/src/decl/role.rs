//! The parts that ops play, for code that must not know ops by name.

use super::OpDef;
use crate::{Dialect, Op, OpKind};

/// The first three go into the ids of findings, so giving one to an op that is already declared changes stored ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It only brings a vector into the shape that the next op needs.
    Carrier,
    IntegerComparison,
    /// Its region is any computation that the program's author wrote, applied to each element.
    Payload,
    /// It calls the function that `callee` names.
    Call,
    /// Its dialect's unconditional branch.
    Jump,
    /// It stops the program with the text in `msg`, unless its operand holds.
    Assertion,
    /// A constant whose users may demand a constant, so that no argument can take its place.
    DemandedConstant,
    /// A constant list of sizes.
    ShapeConstant,
    /// A loop whose first region hands on the results, and whose second turns those into the next operands.
    TwoPhaseLoop,
    /// A loop whose first region gives only the condition, and whose second gives the carried values.
    GuardedLoop,
    /// A loop whose results are reductions, so that its body has no arguments for them.
    ReducingLoop,
    /// A plain load or store of its `value` through its `ptr`.
    PointerAccess,
}

impl OpDef {
    pub fn role(self, role: Role) -> OpDef {
        OpDef { role: Some(role), ..self }
    }
}

impl Op {
    #[doc(hidden)]
    pub fn has_role(&self, role: Role) -> bool {
        self.def().is_some_and(|def| def.role == Some(role))
    }
}

impl Dialect {
    pub fn op_with(self, role: Role) -> Option<OpKind> {
        self.ops().into_iter().find(|op| op.def().role == Some(role))
    }
}
