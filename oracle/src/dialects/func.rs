//! The meaning of `func` ops.

use plumbline_ir::dialects::func::Func;
use plumbline_ir::{Attr, Op};

use crate::Datum;
use crate::machine::Machine;
use crate::stop::{Result, Stop, Verified};

pub(super) fn eval(m: &mut Machine<'_>, kind: Func, op: &Op, args: &[Datum]) -> Result<Vec<Datum>> {
    let symbol = |attr| op.attr(attr).and_then(Attr::as_str).verified();
    match (kind, args) {
        (Func::Call, _) => m.call(m.symbol(symbol("callee")?)?, args.to_vec()),
        (Func::CallIndirect, [Datum::Function(name), args @ ..]) => m.call(m.symbol(name)?, args.to_vec()),
        (Func::Constant, _) => Ok(vec![Datum::Function(symbol("value")?.into())]),
        (Func::CallIndirect | Func::Func | Func::Return, _) => Err(Stop::unsupported(op.name())),
    }
}
