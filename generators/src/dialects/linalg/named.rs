//! The ops whose body is implied: the rows of the table, `transpose` and `broadcast`.

use plumbline_ir::affine::AffineMap;
use plumbline_ir::dialects::linalg::{Linalg, Nest, Payload, implicit_body};
use plumbline_ir::{Attr, Op, OpKind, Type, Value, ValueId};

use super::operands::{Site, emit};
use super::permutation;
use crate::builder::Builder;
use crate::constants::Numbers;
use crate::draw::Draw;
use crate::generator::{Candidate, Result};

pub(super) fn build(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let site = Site::draw(b);
    let (op, nest) = outline(b, &site, kind)?;
    // Verifiers die on a transpose of rank 0, and take a whole batch with them.
    if op.is(Linalg::Transpose) && nest.reduces.is_empty() && b.chance(95) {
        return Err(crate::NoCandidate);
    }
    let op = complete(b, site, op, &nest)?;
    emit(b, op)
}

/// A map to some of the loops, in any order.
pub(super) fn projection(b: &mut Builder<'_, '_>, loops: usize) -> AffineMap {
    let mut dims: Vec<usize> = (0..loops).collect();
    if b.chance(35) {
        b.shuffle(&mut dims);
    }
    if b.chance(30) {
        dims.retain(|_| b.chance(55));
    }
    AffineMap::projection(loops, dims)
}

/// The maps of a contraction, with up to two loops in each role: batch, row, column and reduction.
fn contraction(b: &mut Builder<'_, '_>) -> Vec<AffineMap> {
    let mut roles = vec![[true, true, false]];
    for role in [[true, true, true], [true, false, true], [false, true, true], [true, true, false]] {
        roles.extend(vec![role; b.one_of([1, 0, 0, 1, 2]) / if role[2] { 1 } else { 2 }]);
    }
    b.shuffle(&mut roles);
    let map = |operand: usize| {
        let mut dims: Vec<usize> = (0..roles.len()).filter(|&dim| roles[dim][operand]).collect();
        b.shuffle(&mut dims);
        AffineMap::projection(roles.len(), dims)
    };
    (0..3).map(map).collect()
}

/// The op with its attributes but without operands, and its loops.
pub(super) fn outline(b: &mut Builder<'_, '_>, site: &Site, kind: OpKind) -> Result<(Op, Nest)> {
    let OpKind::Linalg(own) = kind else { return Err(crate::NoCandidate) };
    let (mut op, mut rank) = (Op::new(kind, &[]), site.rank(b));
    for attr in &kind.def().attrs {
        let value = match attr.name {
            "kind" | "fun" => b.attr_for(attr),
            "cast" if b.chance(30) => b.attr_for(attr),
            "strides" | "dilations" if b.chance(70) => {
                let steps = (0..own.window_rank()).map(|_| b.one_of([1, 1, 2, 2, 3])).collect();
                Some(Attr::dense(Type::tensor(&[own.window_rank() as i64], Type::I64), steps))
            }
            "permutation" => Some(Attr::i64s(&permutation(b, rank))),
            "dimensions" => {
                let added = b.one_of([1, 1, 2, 0]);
                let mut dims = permutation(b, rank + added);
                dims.truncate(added);
                dims.sort_unstable();
                rank += added;
                Some(Attr::i64s(&dims))
            }
            _ => None,
        };
        value.into_iter().for_each(|value| op.attrs.set(attr.name, value));
    }
    let inputs = Payload::of(&op).candidate()?.inputs();
    let maps = match own {
        Linalg::Contract => Some(contraction(b)),
        Linalg::Elementwise => {
            Some((0..inputs).map(|_| projection(b, rank)).chain([AffineMap::identity(rank)]).collect())
        }
        Linalg::Matmul | Linalg::BatchMatmul | Linalg::BatchReduceMatmul if b.chance(35) => {
            let mut maps = own.nest(&[], &[]).candidate()?.maps;
            for map in &mut maps[..2] {
                let last = map.results.len() - 1;
                map.results.swap(last, last - b.below(2));
            }
            Some(maps)
        }
        _ => None,
    };
    maps.into_iter().for_each(|maps| op.attrs.set("indexing_maps", Attr::array(maps.into_iter().map(Attr::from))));
    // The nests of ops that take any rank follow from their operands.
    let like = |rank: usize| Value { id: ValueId(0), ty: Type::tensor(&vec![1; rank], Type::I32) };
    op.set_groups(&[vec![like(if own == Linalg::Fill { 0 } else { rank }); inputs], vec![like(rank)]]);
    let nest = Nest::of(&op).candidate()?;
    Ok((op, nest))
}

/// Gives the outline operands that fit `nest`, and its body.
pub(super) fn complete(b: &mut Builder<'_, '_>, mut site: Site, mut op: Op, nest: &Nest) -> Result<Op> {
    let payload = Payload::of(&op).candidate()?;
    let inputs = payload.inputs();
    let outline = op.clone();
    let with_elems = |elems: &[Type]| {
        let mut op = outline.clone();
        op.operands.iter_mut().zip(elems).for_each(|(operand, elem)| operand.ty = elem.clone());
        implicit_body(&op, &mut |ty| Value { id: ValueId(0), ty }).is_some()
    };
    let input = site.elem(b, |elem| with_elems(&vec![elem.clone(); inputs + 1]))?;
    let mut elems = vec![input.clone(); inputs + 1];
    let casts = op.attr("cast").is_some() || nest.reduces.contains(&true) || matches!(payload, Payload::Product);
    if casts && b.chance(35) {
        let changed = b.one_of([inputs, inputs, inputs, 1.min(inputs)]);
        elems[changed] = b.elem_such(|elem| {
            let mut elems = elems.clone();
            elems[changed] = elem.clone();
            let wraps = input.float().is_some() && elem.float().is_none();
            matches!(elem, Type::Int(_, plumbline_ir::Sign::Signless) | Type::Float(_)) && with_elems(&elems) && !wraps
        })?;
    }
    match payload {
        Payload::Function("select") => elems[0] = Type::I1,
        Payload::Function("div" | "div_unsigned") if input.float().is_none() => site.numbers = Numbers::Between(1, 9),
        Payload::Product | Payload::Quantized | Payload::Pool("add") if elems[inputs].float().is_some() => {
            site.numbers = b.one_of([Numbers::Small, Numbers::Ordinary])
        }
        _ => {}
    }
    let read = !matches!(payload, Payload::Cast | Payload::Function(_));
    let mut operands = site.operands(b, nest, &elems, inputs, read)?;
    let scalars = if op.is(Linalg::Fill) {
        0..1
    } else if payload == Payload::Quantized {
        2..4
    } else {
        0..0
    };
    for i in scalars {
        let ty = if i == 0 { &elems[i] } else { &elems[inputs] };
        operands[i] = if b.chance(25) { b.fresh_sized(ty, &[], Numbers::Between(0, 0))? } else { b.value(ty)? };
    }
    op.set_groups(&[&operands[..inputs], &operands[inputs..]]);
    let body = implicit_body(&op, &mut |ty| b.module.new_value(ty)).candidate()?;
    Ok(op.with_region(body))
}
