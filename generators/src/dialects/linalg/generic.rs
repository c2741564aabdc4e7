//! The ops whose body is written out.

use plumbline_ir::affine::{AffineExpr, AffineMap, AffineOperator};
use plumbline_ir::dialects::arith::Arith;
use plumbline_ir::dialects::linalg::{Linalg, Nest};
use plumbline_ir::dialects::math::Math;
use plumbline_ir::{Attr, Block, Op, OpKind, Type, Value};

use super::named::{self, projection};
use super::operands::{Site, emit};
use super::some_dims;
use crate::builder::{Builder, Sample};
use crate::constants::Numbers;
use crate::draw::Draw;
use crate::generator::{Candidate, Result};

/// The named ops that are imitated most, because most passes look for them.
const MODELS: [Linalg; 10] = {
    use Linalg::*;
    [Matmul, Matmul, BatchMatmul, Contract, Copy, Transpose, Broadcast, Fill, Sub, Elementwise]
};

pub(super) fn build(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let site = Site::draw(b);
    let indexes = kind == Linalg::Index.into();
    let (operands, nest, body) =
        if !indexes && b.chance(50) { imitation(b, site)? } else { free_form(b, site, indexes)? };
    let (inputs, outputs) = operands.split_at(operands.len() - body.yielded().candidate()?.len());
    let op = Op::grouped(Linalg::Generic, &[inputs, outputs]).with_attr("indexing_maps", nest.indexing_maps());
    emit(b, op.with_attr("iterator_types", nest.iterator_types()).with_region(body))
}

/// A named op written out, often with a small change that makes it something else.
fn imitation(b: &mut Builder<'_, '_>, site: Site) -> Result<(Vec<Value>, Nest, Block)> {
    let rows: Vec<Linalg> = Linalg::ALL.iter().copied().filter(|op| op.row().is_some()).collect();
    let model = if b.chance(60) { b.one_of(MODELS) } else { *b.any_of(&rows).candidate()? };
    let (op, mut nest) = named::outline(b, &site, model.into())?;
    if b.chance(35) {
        vary_nest(b, &mut nest);
    }
    let mut op = named::complete(b, site, op, &nest)?;
    let mut body = op.regions.pop().and_then(|mut region| region.blocks.pop()).candidate()?;
    if b.chance(50) {
        _ = vary_body(b, &mut body);
    }
    Ok((op.operands, nest, body))
}

fn renumber(expr: &mut AffineExpr, order: &[usize]) {
    match expr {
        AffineExpr::Dim(dim) => *dim = order[*dim],
        AffineExpr::Binary(_, lhs, rhs) => [lhs, rhs].into_iter().for_each(|side| renumber(side, order)),
        _ => {}
    }
}

fn vary_nest(b: &mut Builder<'_, '_>, nest: &mut Nest) {
    let (loops, operand) = (nest.reduces.len(), b.below(nest.maps.len()));
    let is_input = operand + 1 < nest.maps.len();
    let results = &mut nest.maps[operand].results;
    let (i, j) = (b.below(results.len()), b.below(results.len()));
    match b.below(8) {
        0..=2 if !results.is_empty() => results.swap(i, j),
        3 if is_input && !results.is_empty() => drop(results.remove(i)),
        4 if is_input && !results.is_empty() => results[i] = irregular_index(b, loops),
        _ => {
            let mut order: Vec<usize> = (0..loops).collect();
            b.shuffle(&mut order);
            nest.maps.iter_mut().flat_map(|map| &mut map.results).for_each(|expr| renumber(expr, &order));
            let reduces = nest.reduces.clone();
            order.iter().zip(reduces).for_each(|(&dim, reduces)| nest.reduces[dim] = reduces);
        }
    }
}

/// An index other than a loop of its own: a constant, a window, a stride, a repeat or a diagonal.
fn irregular_index(b: &mut Builder<'_, '_>, loops: usize) -> AffineExpr {
    use AffineOperator::{Add, FloorDiv, Mul};
    let (first, second) = (AffineExpr::Dim(b.below(loops)), AffineExpr::Dim(b.below(loops)));
    match b.below(8) {
        0..=2 => AffineExpr::Constant(b.one_of([0, 0, 1])),
        3 => AffineExpr::binary(Add, first, second),
        4 | 5 => AffineExpr::binary(b.one_of([Add, Mul, FloorDiv]), first, AffineExpr::Constant(2)),
        _ => first,
    }
}

/// Changes one op of the body, or one of its operands. Every type stays.
fn vary_body(b: &mut Builder<'_, '_>, body: &mut Block) -> Option<()> {
    use Arith::*;
    const ALIKE: [&[Arith]; 5] = [
        &[AddI, SubI, MulI, MaxSI, MaxUI, MinSI, OrI, AndI, XOrI],
        &[AddF, SubF, MulF, MaximumF, MinimumF],
        &[ExtSI, ExtUI],
        &[SIToFP, UIToFP],
        &[DivSI, DivUI, RemSI],
    ];
    let at = b.below(body.ops.len());
    let which = b.below(body.ops[at].operands.len());
    let operand = body.ops[at].operands.get(which)?.clone();
    match b.below(8) {
        0..=2 => {
            let unary: OpKind = match operand.ty {
                Type::Float(_) => b.one_of([NegF.into(), Math::AbsF.into(), Math::Floor.into()]),
                _ => b.one_of([Math::AbsI, Math::CtPop, Math::Ctlz]).into(),
            };
            let result = b.module.new_value(Some(operand.ty.clone()).filter(|ty| *ty != Type::Index)?);
            body.ops[at].operands[which] = result.clone();
            body.ops.insert(at, Op::new(unary, &[operand]).with_results(vec![result]));
        }
        3 | 4 => {
            let family = ALIKE.iter().find(|family| family.iter().any(|&kind| body.ops[at].is(kind)))?;
            body.ops[at].name = plumbline_ir::OpName::Known((*b.any_of(family)?).into());
        }
        5 => {
            let other = body.ops[at].operands.iter().rposition(|other| other.ty == operand.ty && *other != operand)?;
            body.ops[at].operands.swap(which, other);
        }
        _ => {
            let earlier = body.args.iter().chain(body.ops[..at].iter().flat_map(|op| &op.results));
            let others: Vec<Value> = earlier.filter(|other| other.ty == operand.ty).cloned().collect();
            body.ops[at].operands[which] =
                if b.chance(25) { b.value(&operand.ty).ok()? } else { b.any_of(&others)?.clone() };
        }
    }
    Some(())
}

fn free_form(b: &mut Builder<'_, '_>, mut site: Site, indexes: bool) -> Result<(Vec<Value>, Nest, Block)> {
    let loops = (site.rank(b) + usize::from(b.chance(15))).max(usize::from(indexes));
    let reduces: Vec<bool> = if b.chance(25) { (0..loops).map(|_| b.chance(50)).collect() } else { vec![false; loops] };
    let reducing = reduces.contains(&true);
    let (inputs, outputs) = (b.one_of([1, 2, 1, 2, 3, 0]).max(usize::from(reducing)), b.one_of([1, 1, 1, 1, 2]));
    let mut maps = Vec::new();
    for i in 0..inputs + outputs {
        let mut dims: Vec<usize> = (0..loops).filter(|&dim| i < inputs || !reduces[dim]).collect();
        if b.chance(25) {
            b.shuffle(&mut dims);
        }
        let whole = i >= inputs || (i == 0 && (reducing || b.chance(70)));
        let mut map = if whole { AffineMap::projection(loops, dims) } else { projection(b, loops) };
        if !whole && loops > 0 && b.chance(20) {
            map.results.insert(b.below(map.results.len() + 1), irregular_index(b, loops));
        }
        maps.push(map);
    }
    let (nest, elem) = (Nest { maps, reduces }, site.elem(b, |_| true)?);
    let elems: Vec<Type> =
        (0..inputs + outputs).map(|i| if i > 0 && b.chance(20) { b.elem() } else { elem.clone() }).collect();
    if reducing && elem.float().is_some() {
        site.numbers = b.one_of([Numbers::Small, Numbers::Ordinary]);
    }
    let read = reducing || b.chance(20);
    let mut operands = site.operands(b, &nest, &elems, inputs, read)?;
    for i in 0..inputs {
        if nest.maps[i].results.is_empty() && b.chance(40) {
            operands[i] = b.value(&elems[i])?;
        }
    }
    let indexed = if indexes || b.chance(15) { loops } else { 0 };
    let body = body(b, &elems, inputs, read, indexed)?;
    Ok((operands, nest, body))
}

/// Scalar arithmetic on the elements, and on the indices of some of `loops` loops. Outputs that are `read` are only
/// accumulated into, in ways that any order gives the same of.
fn body(b: &mut Builder<'_, '_>, elems: &[Type], inputs: usize, read: bool, loops: usize) -> Result<Block> {
    use Arith::*;
    let samples: Vec<Sample> = elems.iter().map(|elem| b.scalar_sample(elem)).collect();
    b.block(&samples, |b, args| {
        let (ins, outs) = args.split_at(inputs);
        outs.iter().for_each(|out| b.retire(out));
        let mut sources = ins.to_vec();
        for _ in 0..loops.min(1 + b.below(2)) {
            let op = Op::new(Linalg::Index, &[]).with_attr("dim", Attr::i64(b.below(loops) as i64));
            sources.extend(b.emit_like(op, &[Sample::index(1)])?);
        }
        let mut yielded = Vec::new();
        for out in outs {
            let mut value = crate::dialects::affine::mix(b, &sources, &out.ty)?;
            if read {
                let combiner = match out.ty {
                    Type::Float(_) => b.one_of([AddF, AddF, MulF, MaximumF, MinimumF]),
                    _ => b.one_of([AddI, AddI, MulI, MaxSI, MinUI, AndI, OrI, XOrI]),
                };
                let mut pair = [out.clone(), value];
                b.shuffle(&mut pair);
                value = b.emit_one(Op::new(combiner, &pair), out.ty.clone())?;
            }
            yielded.push(value);
        }
        Ok(Op::new(Linalg::Yield, &yielded))
    })
}

pub(super) fn map_or_reduce(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let mut site = Site::draw(b);
    let (rank, reduces, elem) = (site.rank(b), kind == Linalg::Reduce.into(), site.elem(b, |_| true)?);
    let inputs = if reduces { b.one_of([1, 1, 1, 2]) } else { b.one_of([1, 2, 1, 2, 3, 0]) };
    let dropped = if reduces { some_dims(b, rank) } else { Vec::new() };
    let kept = AffineMap::projection(rank, (0..rank).filter(|&dim| !dropped.contains(&(dim as i64))));
    let maps = [vec![AffineMap::identity(rank); inputs], vec![kept; if reduces { inputs } else { 1 }]].concat();
    if reduces && elem.float().is_some() {
        site.numbers = b.one_of([Numbers::Small, Numbers::Ordinary]);
    }
    let elems = vec![elem; maps.len()];
    let operands = site.operands(b, &Nest::reducing(maps).candidate()?, &elems, inputs, reduces)?;
    let indexed = if b.chance(10) { rank } else { 0 };
    let op = Op::new(kind, &operands).with_region(body(b, &elems, inputs, reduces, indexed)?);
    emit(b, if reduces { op.with_attr("dimensions", Attr::i64s(&dropped)) } else { op })
}
