//! Lowers elementwise TOSA to `tensor.generate` around scalar arithmetic, and TOSA's control flow to `scf`.
//! Other ops stay, as do those on unranked tensors or unsigned integers.

mod element;

use plumbline_ir::dialects::arith::Arith;
use plumbline_ir::dialects::scf::{Scf, same_types};
use plumbline_ir::dialects::tensor::Tensor;
use plumbline_ir::dialects::tosa::Tosa;
use plumbline_ir::{DYNAMIC, Op, OpKind, Type, Value, types_of};

use crate::rewrite::Rewriter;

pub(super) fn pattern(rewriter: &mut Rewriter<'_>, op: &Op) -> Option<Vec<Value>> {
    let OpKind::Tosa(kind) = op.kind()? else { return None };
    match kind {
        Tosa::CondIf => conditional(rewriter, op),
        Tosa::WhileLoop => while_loop(rewriter, op),
        _ => elementwise(rewriter, kind, op).map(|result| vec![result]),
    }
}

/// Whether [`pattern`] has a rule for the op, or needs none.
pub fn lowers_tosa(kind: Tosa) -> bool {
    element::data_operands(kind).is_some() || matches!(kind, Tosa::CondIf | Tosa::WhileLoop | Tosa::Yield | Tosa::Const)
}

fn index(rewriter: &mut Rewriter<'_>, at: usize) -> Option<Value> {
    rewriter.emit_constant(&Type::Index, vec![at as u128])
}

fn size(rewriter: &mut Rewriter<'_>, tensor: &Value, dim: usize) -> Option<Value> {
    let operands = [tensor.clone(), index(rewriter, dim)?];
    Some(rewriter.emit(Op::new(Tensor::Dim, &operands), &Type::Index))
}

/// The element of `tensor` that broadcasts to position `at`. A tensor of one element needs no position.
fn element_at(rewriter: &mut Rewriter<'_>, tensor: &Value, at: &[Value]) -> Option<Value> {
    let mut operands = vec![tensor.clone()];
    for (dim, &stated) in tensor.ty.dims()?.iter().enumerate() {
        operands.push(match at.get(dim) {
            None => index(rewriter, 0)?,
            Some(_) if stated == 1 => index(rewriter, 0)?,
            // A size that is open may turn out to be 1.
            Some(at) if stated == DYNAMIC => {
                let operands = [at.clone(), size(rewriter, tensor, dim)?];
                rewriter.emit(Op::new(Arith::RemUI, &operands), &Type::Index)
            }
            Some(at) => at.clone(),
        });
    }
    Some(rewriter.emit(Op::new(Tensor::Extract, &operands), tensor.ty.elem()))
}

fn elementwise(rewriter: &mut Rewriter<'_>, kind: Tosa, op: &Op) -> Option<Value> {
    let (ty, data) = (&op.results.first()?.ty, op.operands.get(..element::data_operands(kind)?)?);
    let computable = |ty: &Type| ty.is_tensor() && !ty.is_unsigned() && ty.width().is_some_and(|width| width <= 64);
    let dims = ty.dims()?;
    if !op.types().all(computable) || data.iter().any(|operand| operand.ty.rank() != ty.rank()) {
        return None;
    }

    let body = rewriter.build(&vec![Type::Index; dims.len()], |rewriter, at| {
        let each = |operand| element_at(rewriter, operand, at);
        let elements = op.operands.iter().map(each).collect::<Option<Vec<_>>>()?;
        Some(Op::new(Tensor::Yield, &[element::compute(rewriter, kind, op, &elements)?]))
    })?;
    let mut extents = Vec::new();
    for dim in (0..dims.len()).filter(|&dim| dims[dim] == DYNAMIC) {
        let sizes = data.iter().map(|operand| size(rewriter, operand, dim)).collect::<Option<Vec<_>>>()?;
        extents.extend(sizes.into_iter().reduce(|a, b| rewriter.emit(Op::new(Arith::MaxUI, &[a, b]), &Type::Index)));
    }
    Some(rewriter.emit(Op::new(Tensor::Generate, &extents).with_region(body), ty))
}

fn conditional(rewriter: &mut Rewriter<'_>, op: &Op) -> Option<Vec<Value>> {
    let (condition, inputs) = op.operands.split_first()?;
    // TOSA lets shapes be more or less precise on the two sides of a region, and `scf` does not.
    let exact = |block: &plumbline_ir::Block| {
        same_types(&block.args, inputs) && block.yielded().is_some_and(|yielded| same_types(yielded, &op.results))
    };
    if !op.blocks().all(exact) || condition.ty.rank().is_none() {
        return None;
    }

    let mut lowered = Op::new(Scf::If, &[element_at(rewriter, condition, &[])?]);
    for block in op.blocks() {
        let arm = rewriter.build(&[], |rewriter, _| Some(Op::new(Scf::Yield, &rewriter.inline(block, inputs)?)))?;
        lowered = lowered.with_region(arm);
    }
    Some(rewriter.emit_all(lowered, &types_of(&op.results)))
}

fn while_loop(rewriter: &mut Rewriter<'_>, op: &Op) -> Option<Vec<Value>> {
    let (test, body, carried) = (op.block(0)?, op.block(1)?, types_of(&op.operands));
    let exact =
        [&test.args, &body.args, body.yielded()?, &op.results].iter().all(|values| same_types(values, &op.operands));
    if !exact || test.yielded()?.first()?.ty.rank().is_none() {
        return None;
    }

    let before = rewriter.build(&carried, |rewriter, args| {
        let condition = rewriter.inline(test, args)?.remove(0);
        Some(Op::new(Scf::Condition, &[&[element_at(rewriter, &condition, &[])?], args].concat()))
    })?;
    let after = rewriter.build(&carried, |rewriter, args| Some(Op::new(Scf::Yield, &rewriter.inline(body, args)?)))?;
    Some(rewriter.emit_all(Op::new(Scf::While, &op.operands).with_region(before).with_region(after), &carried))
}
