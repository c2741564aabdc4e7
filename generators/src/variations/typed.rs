//! Edits that the typing rules vouch for: other numbers, other element types, other operands, and related ops.

use arbitrary::Unstructured;
use plumbline_ir::dialects::arith::Arith;
use plumbline_ir::registry::breaches;
use plumbline_ir::{Attr, Float, Module, Op, OpKind, Scope, Type, Value, verify, verify_op};

use crate::constants::{Numbers, constant};
use crate::draw::Draw;
use crate::learned;
use crate::mutants::other_attr;

/// The program after up to three edits, none of which breaks a typing rule or a learned constraint. It may well be
/// undefined.
pub fn variation(u: &mut Unstructured<'_>, program: &Module) -> Module {
    let (mut varied, mut edits) = (program.clone(), u.one_of([1, 1, 2, 3]));
    let (described, breached) = (program.has_described_ops(), breaches(program).len());
    for _ in 0..24 {
        let mut candidate = varied.clone();
        let edited = if described && u.chance(50) {
            learned::edit(u, &mut candidate)
        } else if u.chance(15) {
            retype(u, &mut candidate)
        } else {
            edit_an_op(u, &mut candidate)
        };
        let is_valid = |module: &Module| {
            verify(module).violations.is_empty()
                && breaches(module).len() <= breached
                && super::could_be_written(module)
        };
        if edited.is_some() && candidate.ops != varied.ops && is_valid(&candidate) {
            (varied, edits) = (candidate, edits - 1);
        }
        if edits == 0 {
            break;
        }
    }
    varied
}

pub(super) fn edit(e: &mut super::Editor<'_, '_>) -> Option<()> {
    if e.u.chance(30) { learned::edit(e.u, &mut e.module) } else { edit_an_op(e.u, &mut e.module) }
}

pub(super) fn any_constant(u: &mut Unstructured<'_>, ty: &Type) -> Option<Attr> {
    let fits = ty.elem().is_scalar() && ty.width().is_some_and(|width| (1..=128).contains(&width));
    let numbers = u.one_of([Numbers::Any, Numbers::Extreme, Numbers::Small]);
    (fits && !ty.is_memref() && ty.element_count()? <= 4096).then(|| constant(u, ty, numbers, 50))
}

/// Another op of the same dialect that takes the same operands, and gives the same results.
fn related(u: &mut Unstructured<'_>, op: &Op) -> Option<Op> {
    let own = op.kind().filter(|_| op.regions.is_empty() && !op.is_terminator())?;
    let mut kinds = own.dialect().ops();
    kinds.retain(|&kind| kind != own && kind.def().operands.len() == op.operands.len() && crate::is_generated(kind));
    u.shuffle(&mut kinds);
    let with_kind = |kind: OpKind| {
        let mut other = Op::new(kind, &op.operands).with_results(op.results.clone());
        other.attrs = op.attrs.clone();
        other.attrs.retain(|name, _| kind.def().attr_def(name).is_some());
        other
    };
    kinds.into_iter().map(with_kind).find(|other| verify_op(other, &Scope::default()).is_empty())
}

pub(super) fn related_op(e: &mut super::Editor<'_, '_>) -> Option<()> {
    let mut results = Vec::new();
    e.module.walk(&mut |op| results.extend(op.results.first().filter(|_| !op.operands.is_empty()).cloned()));
    let (result, mut done) = (e.u.any_of(&results)?, None);
    e.module.walk_mut(&mut |op| {
        if op.results.first() == Some(result) {
            done = related(e.u, op).map(|other| *op = other);
        }
    });
    done
}

fn edit_an_op(u: &mut Unstructured<'_>, module: &mut Module) -> Option<()> {
    let (mut ops, mut values) = (Vec::new(), Vec::new());
    module.walk(&mut |op| {
        values.extend(op.blocks().flat_map(|block| &block.args).chain(&op.results).cloned());
        ops.push(op);
    });
    let position = u.below(ops.len());
    let (mut op, mut supplier) = (ops.get(position).filter(|op| op.symbol().is_none()).map(|&op| op.clone())?, None);
    let operand = u.below(op.operands.len());
    match (op.def().and_then(|def| def.constant), u.below(4)) {
        (Some(name), _) => op.attrs.set(name, any_constant(u, op.constant()?.ty()?)?),
        (None, 0) => {
            let ty = &op.operands.get(operand)?.ty;
            values.retain(|value: &Value| value.ty == *ty);
            op.operands[operand] = u.any_of(&values)?.clone();
        }
        (None, 1) => {
            let ty = op.operands.get(operand)?.ty.clone();
            let value = Op::new(Arith::Constant, &[]).with_attr("value", any_constant(u, &ty)?);
            op.operands[operand] = module.new_value(ty);
            supplier = Some(value.with_results(vec![op.operands[operand].clone()]));
        }
        (None, 2) => {
            let attrs: Vec<&mut Attr> = op.attrs.values_mut().collect();
            let at = u.below(attrs.len());
            let attr = attrs.into_iter().nth(at)?;
            *attr = other_attr(u, attr)?;
        }
        _ => op = related(u, &op)?,
    }
    let (mut seen, mut replacement, user) = (0, Some(op), supplier.as_ref().map(|op| op.results[0].clone()));
    module.walk_mut(&mut |op| {
        if let Some(replacement) = replacement.take_if(|_| seen == position) {
            *op = replacement;
        }
        seen += 1;
    });
    module.walk_mut(&mut |op| {
        for block in op.blocks_mut() {
            let at = block.ops.iter().position(|op| user.as_ref().is_some_and(|value| op.operands.contains(value)));
            at.into_iter().for_each(|at| drop(block.ops.splice(at..at, supplier.take())));
        }
    });
    Some(())
}

/// Changes one element type everywhere, since ops tie their types together.
fn retype(u: &mut Unstructured<'_>, module: &mut Module) -> Option<()> {
    let mut elems = Vec::new();
    module.walk(&mut |op| elems.extend(op.types().map(|ty| ty.elem().clone())));
    let from = u.any_of(&elems)?.clone();
    let to = match from {
        Type::Int(_, sign) => Type::Int(u.one_of([1, 3, 8, 16, 32, 48, 64, 128]), sign),
        Type::Float(_) => Type::Float(u.one_of(Float::ALL)),
        _ => return None,
    };
    for function in &mut module.ops {
        function.walk_values_mut(&mut |value| {
            if *value.ty.elem() == from {
                value.ty = value.ty.with_elem(to.clone());
            }
        });
        function.walk_mut(&mut |op| {
            let ty =
                op.constant().and_then(Attr::ty).filter(|ty| *ty.elem() == from).map(|ty| ty.with_elem(to.clone()));
            if let Some((name, value)) =
                op.def().and_then(|def| def.constant).zip(ty.and_then(|ty| any_constant(u, &ty)))
            {
                op.attrs.set(name, value);
            }
        });
        if function.is_function() {
            plumbline_ir::dialects::func::update_signature(function);
        }
    }
    Some(())
}
