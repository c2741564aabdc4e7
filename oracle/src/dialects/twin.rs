//! Runs an op as the one of `arith` or `math` that means the same.

use plumbline_ir::{Op, OpKind, Value};

use crate::Datum;
use crate::stop::{Result, Verified, ensure};

/// An op of this kind with the operands and results of `op`, and none of its attributes.
pub(super) fn of(kind: impl Into<OpKind>, op: &Op) -> Op {
    Op::new(kind, &op.operands).with_results(op.results.clone())
}

/// The twin's one result.
pub(super) fn run(twin: &Op, args: &[Datum]) -> Result<Datum> {
    let mut results = match twin.kind() {
        Some(OpKind::Arith(kind)) => super::arith::eval(kind, twin, args)?,
        Some(OpKind::Math(kind)) => super::math::eval(kind, twin, args)?,
        _ => Vec::new(),
    };
    results.pop().verified()
}

/// For an op that no verifier has seen: its values must have elements of one width and format.
pub(super) fn ensure_alike(values: &[Value]) -> Result<()> {
    let form = |value: &Value| (value.ty.width(), value.ty.float());
    ensure(values.iter().all(|value| form(value) == form(&values[0])))
}
