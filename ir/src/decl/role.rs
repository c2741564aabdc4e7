//! The parts that ops play, for code that must not know ops by name.

use super::OpDef;
use crate::Op;

/// Roles go into the ids of findings, so giving one to an op that is already declared changes stored ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It only brings a vector into the shape that the next op needs.
    Carrier,
    IntegerComparison,
    /// Its region is any computation that the program's author wrote, applied to each element.
    Payload,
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
