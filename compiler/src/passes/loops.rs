//! Lowers `scf.for` to `scf.while`, with the counter as one more carried value.

use plumbline_ir::dialects::arith::Arith;
use plumbline_ir::dialects::scf::Scf;
use plumbline_ir::{Op, Type, Value, types_of};

use crate::fault::Fault;
use crate::rewrite::Rewriter;

pub(super) fn pattern(rewriter: &mut Rewriter<'_>, op: &Op) -> Option<Vec<Value>> {
    let ([lower, upper, step, inits @ ..], true) = (&op.operands[..], op.is(Scf::For)) else { return None };
    let inclusive = rewriter.faults.has(Fault::LoopBoundInclusive);
    let predicate =
        format!("{}{}", if op.is_set("unsignedCmp") { 'u' } else { 's' }, if inclusive { "le" } else { "lt" });
    let (body, initial) = (op.block(0)?, [std::slice::from_ref(lower), inits].concat());
    let carried = types_of(&initial);
    let before = rewriter.build(&carried, |rewriter, args| {
        let test = Op::new(Arith::CmpI, &[args[0].clone(), upper.clone()]).with_keyword("predicate", &predicate);
        Some(Op::new(Scf::Condition, &[&[rewriter.emit(test, &Type::I1)], args].concat()))
    })?;
    let after = rewriter.build(&carried, |rewriter, args| {
        let yielded = rewriter.inline(body, args)?;
        let next = rewriter.emit(Op::new(Arith::AddI, &[args[0].clone(), step.clone()]), &step.ty);
        Some(Op::new(Scf::Yield, &[vec![next], yielded].concat()))
    })?;
    let lowered = Op::new(Scf::While, &initial).with_region(before).with_region(after);
    Some(rewriter.emit_all(lowered, &carried).split_off(1))
}
