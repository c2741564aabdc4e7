//! Generates `affine` ops.

mod exprs;
mod nests;

use plumbline_ir::dialects::affine::Affine;
use plumbline_ir::dialects::arith::Arith;
use plumbline_ir::{Attr, DYNAMIC, Op, OpKind, Type, Value};

use super::Recipe;
use crate::builder::Builder;
use crate::draw::Draw;
use crate::generator::Result;
use exprs::Inputs;
use nests::Context;

pub(super) fn recipe(op: Affine) -> Recipe {
    use Affine::*;
    match op {
        For => Recipe::Built(60, nests::sequence),
        Parallel => Recipe::Built(10, statement),
        If | Load | Store => Recipe::Built(6, statement),
        VectorLoad | VectorStore => Recipe::Built(2, statement),
        Apply => Recipe::Built(16, computation),
        Min | Max => Recipe::Built(6, computation),
        DelinearizeIndex | LinearizeIndex => Recipe::Built(8, reindexing),
        // Only `affine-data-copy-generate` brings them.
        DmaStart | DmaWait => Recipe::Never,
        Yield => Recipe::PartOf(For.into()),
    }
}

fn statement(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let OpKind::Affine(kind) = kind else { return Err(crate::NoCandidate) };
    Context::draw(b)?.statement(b, kind)
}

/// A scalar of type `ty` that depends on all the sources, and perhaps on more.
pub(super) fn mix(b: &mut Builder<'_, '_>, sources: &[Value], ty: &Type) -> Result<Value> {
    use Arith::*;
    let mut total: Option<Value> = None;
    for source in sources {
        // A float that does not fit an integer has no conversion.
        let comparable = source.ty.float().is_none() || ty.float().is_some();
        let Ok(term) = b.attempt(|b| b.convert(source, ty)) else { continue };
        if !comparable {
            continue;
        }
        let kind =
            if ty.float().is_some() { b.one_of([AddF, SubF, MulF]) } else { b.one_of([AddI, SubI, MulI, XOrI, AddI]) };
        total = Some(match total {
            Some(total) => b.emit_one(Op::new(kind, &[total, term]), ty.clone())?,
            None => term,
        });
    }
    let total = total.map_or_else(|| b.value(ty), Ok)?;
    if b.chance(55) {
        return Ok(total);
    }
    let count = 1 + b.below(2);
    b.scalar_ops(count);
    b.yielded(&total)
}

fn computation(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let mut inputs = Inputs::default();
    for _ in 0..b.one_of([1, 2, 1, 0]) {
        inputs.dims.push((b.index_between(-40, 100)?, -40..=100));
    }
    for _ in 0..b.one_of([1, 0, 2]) {
        let range = b.one_of([1..=9, -20..=40]);
        inputs.symbol(b, range)?;
    }
    inputs.compute(b, kind).map(drop)
}

/// Splits an index or joins some, and often goes back again by a basis that is the same in part.
fn reindexing(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let mut sizes: Vec<i64> = (0..b.within(1..=4)).map(|_| b.size().max(1)).collect();
    let mut splits = kind == Affine::DelinearizeIndex.into();
    let (mut bounded, mut disjoint) = (b.chance(60), b.chance(60));
    let mut values = if splits {
        let total = sizes.iter().product::<i64>();
        vec![if bounded { b.index_between(0, total - 1)? } else { b.index_between(-total, 3 * total)? }]
    } else {
        let index = |(i, &size): (usize, &i64)| match disjoint || (i == 0 && bounded) {
            true => b.index_between(0, size - 1),
            false => b.index_between(-3, 9),
        };
        sizes.iter().enumerate().map(index).collect::<Result<_>>()?
    };
    for _ in 0..b.one_of([2, 1, 2, 3]) {
        let basis = b.blur(&sizes[usize::from(!bounded)..]);
        let open = basis.iter().zip(&sizes[usize::from(!bounded)..]).filter(|&(&shown, _)| shown == DYNAMIC);
        let dynamic = open.map(|(_, &size)| b.index_between(size, size)).collect::<Result<Vec<_>>>()?;
        let kind = if splits { Affine::DelinearizeIndex } else { Affine::LinearizeIndex };
        if !b.spelling.has(kind.into()) {
            break;
        }
        let mut op = Op::grouped(kind, &[&values, &dynamic]).with_attr("static_basis", Attr::i64s(&basis));
        if disjoint && !splits {
            op.attrs.set("disjoint", Attr::Unit);
        }
        values = b.emit(op, &vec![Type::Index; if splits { sizes.len() } else { 1 }])?;
        // What is split by one basis is joined by the same, but a joined index can be split in other places.
        let i = b.below(sizes.len());
        match b.below(6) {
            0 if !splits && i > 0 => sizes[i - 1] *= sizes.remove(i),
            1 if !splits => sizes.swap(0, i),
            2 if splits => values[i] = b.index_between(0, sizes[i] - 1)?,
            _ => {}
        }
        (splits, bounded, disjoint) = (!splits, bounded && b.chance(70), b.chance(60));
    }
    Ok(())
}
