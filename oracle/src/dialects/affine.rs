//! The meaning of `affine` ops.

use plumbline_ir::affine::{AffineExpr, AffineMap, AffineOperator};
use plumbline_ir::dialects::affine::{Affine, applications, dma_operands, reductions};
use plumbline_ir::dialects::arith::Arith;
use plumbline_ir::int::mask;
use plumbline_ir::{Op, OpKind, Value};

use super::dma;
use super::scf::for_each_point;
use crate::datum::{for_each_index, indices, mixed, resolve_dims};
use crate::machine::Machine;
use crate::scalar::float::FloatOp;
use crate::scalar::sum::in_any_order;
use crate::stop::{Result, Stop, Verified};
use crate::{Array, Datum, Lane, MemRef};

/// The ops that are verified but never run.
pub(super) const WITHOUT_MEANING: &[OpKind] = &[];

/// Passes rearrange affine expressions as if integers were unbounded, so one is judged only far from overflow.
const LARGEST: u64 = 1 << 40;

pub(super) fn eval(m: &mut Machine<'_>, kind: Affine, op: &Op, args: &[Datum]) -> Result<Vec<Datum>> {
    match kind {
        Affine::Apply | Affine::Min | Affine::Max => {
            let lanes = args.iter().map(Datum::lane).collect::<Result<Vec<_>>>()?;
            let values = apply(op.attr("map").and_then(|map| map.as_map()).verified()?, &lanes)?;
            let pick = |values: Vec<i64>| {
                if kind == Affine::Max { values.into_iter().max() } else { values.into_iter().min() }
            };
            Ok(vec![values.and_then(pick).map_or(Lane::UNKNOWN, Lane::index).given(&lanes).into()])
        }
        Affine::For => {
            let [lower, upper] = decided(m, op)?.try_into().ok().verified()?;
            let grid = [lower.iter().max(), upper.iter().min(), op.int("step").as_ref()]
                .map(|bound| Vec::from_iter(bound.copied()));
            let (body, mut carried) = (m.body(&op.regions[0].blocks), args[op.range("inits")].to_vec());
            for_each_point(&grid, false, |point| {
                m.iterate(&body, point.first().verified()?.lane()?.bits, &mut carried)
            })?;
            Ok(carried)
        }
        Affine::If => {
            let (values, set) =
                (decided(m, op)?.concat(), op.attr("condition").and_then(|set| set.as_set()).verified()?);
            let holds = values.iter().zip(&set.equalities).all(|(&value, &equal)| value == 0 || (value > 0 && !equal));
            let region = &op.regions[usize::from(!holds)];
            if region.blocks.is_empty() { Ok(Vec::new()) } else { m.run_region(region, Vec::new()) }
        }
        Affine::Parallel => parallel(m, op),
        Affine::Load => Ok(vec![m.world.memory.load(args[0].memref()?, &decided(m, op)?[0])?.into()]),
        Affine::Store => {
            let index = decided(m, op)?.concat();
            m.world.memory.store(args[1].memref()?, &index, args[0].lane()?).map(|()| Vec::new())
        }
        Affine::VectorLoad => {
            let (memref, dims) = (args[0].memref()?, resolve_dims(&op.results[0].ty, &[])?);
            let slice = slice(memref, &decided(m, op)?[0], &dims)?;
            Ok(vec![Array::from_fn(&dims, |index| m.world.memory.load(&slice, index))?.into()])
        }
        Affine::VectorStore => {
            let (value, start) = (args[0].array()?, decided(m, op)?.concat());
            let slice = slice(args[1].memref()?, &start, &value.dims)?;
            for_each_index(&value.dims, |index| m.world.memory.store(&slice, index, value.get(index)?))?;
            Ok(Vec::new())
        }
        Affine::DmaStart => {
            let (index, sizes) = (decided(m, op)?, dma_operands(op).verified()?.1.len());
            dma::start(m, op, args, &index, sizes).map(|()| Vec::new())
        }
        Affine::DmaWait => dma::wait(m, args, &decided(m, op)?.concat()).map(|()| Vec::new()),
        Affine::DelinearizeIndex => delinearize(op, args),
        Affine::LinearizeIndex => linearize(op, args).map(|index| vec![index.into()]),
        Affine::Yield => Err(Stop::unsupported(op.name())),
    }
}

fn moderate(value: i64) -> Option<i64> {
    (value.unsigned_abs() <= LARGEST).then_some(value)
}

/// The value of an expression, if no part of it is too large to judge or has a divisor that is not positive.
pub(crate) fn moderate_value(expr: &AffineExpr, dims: &[i64], symbols: &[i64]) -> Option<i64> {
    moderate(match expr {
        AffineExpr::Binary(operator, lhs, rhs) => {
            operator.apply(moderate_value(lhs, dims, symbols)?, moderate_value(rhs, dims, symbols)?)?
        }
        leaf => leaf.eval(dims, symbols)?,
    })
}

/// The results of a map, unless some part of it is too large to judge.
fn apply(map: &AffineMap, operands: &[Lane]) -> Result<Option<Vec<i64>>> {
    let operands: Vec<i64> = operands.iter().map(|lane| lane.bits as i64).collect();
    let (dims, symbols) = operands.split_at_checked(map.dims).verified()?;
    if let Some(results) = map.results.iter().map(|expr| moderate_value(expr, dims, symbols)).collect() {
        return Ok(Some(results));
    }
    let divides_badly = |expr: &AffineExpr| match expr {
        AffineExpr::Binary(AffineOperator::Add | AffineOperator::Mul, ..) => false,
        AffineExpr::Binary(_, _, divisor) => divisor.eval(dims, symbols).is_none_or(|divisor| divisor <= 0),
        _ => false,
    };
    if map.results.iter().any(|expr| expr.any(&divides_badly)) {
        return Err(Stop::Unclear("an affine divisor is not positive"));
    }
    Ok(None)
}

/// The results of each map of an op whose course depends on them.
fn decided(m: &Machine<'_>, op: &Op) -> Result<Vec<Vec<i64>>> {
    let results = |(map, operands): (&AffineMap, &[Value])| {
        let lanes: Vec<Lane> = indices(&m.values(operands)?)?.into_iter().map(Lane::index).collect();
        apply(map, &lanes)?.ok_or(Stop::Unclear("an affine expression is close to overflow"))
    };
    applications(op).verified()?.into_iter().map(results).collect()
}

/// The view that a vector of shape `dims` covers, along the last dimensions from `start`.
fn slice(memref: &MemRef, start: &[i64], dims: &[usize]) -> Result<MemRef> {
    let (offset, leading) = (memref.address(start)? as i64, start.len().checked_sub(dims.len()).verified()?);
    let inside = (leading..start.len()).all(|dim| start[dim] as usize + dims[dim - leading] <= memref.sizes[dim]);
    if !inside || memref.strides.last() != Some(&1) {
        return Err(Stop::Unclear("a vector access is strided, or passes the end of a row"));
    }
    Ok(MemRef { buffer: memref.buffer, offset, sizes: dims.to_vec(), strides: memref.strides[leading..].to_vec() })
}

/// The op that a reduction combines with, and its identity.
fn reduction(kind: &str, result: &Value) -> Option<(Arith, Lane)> {
    if !result.ty.is_scalar() {
        return None;
    }
    let ones = mask(result.ty.width()?);
    let (int, float) = (|bits| Some(Lane::exact(bits)), |value| Some(Lane::exact(result.ty.float()?.encode(value))));
    let (combiner, identity) = match kind {
        "addf" => (Arith::AddF, float(0.0)),
        "mulf" => (Arith::MulF, float(1.0)),
        "maximumf" => (Arith::MaximumF, float(f64::NEG_INFINITY)),
        "minimumf" => (Arith::MinimumF, float(f64::INFINITY)),
        "maxnumf" => (Arith::MaxNumF, float(f64::NAN)),
        "minnumf" => (Arith::MinNumF, float(f64::NAN)),
        "addi" => (Arith::AddI, int(0)),
        "muli" => (Arith::MulI, int(1)),
        "andi" => (Arith::AndI, int(ones)),
        "ori" => (Arith::OrI, int(0)),
        "xori" => (Arith::XOrI, int(0)),
        "maxs" => (Arith::MaxSI, int(ones ^ (ones >> 1))),
        "mins" => (Arith::MinSI, int(ones >> 1)),
        "maxu" => (Arith::MaxUI, int(0)),
        "minu" => (Arith::MinUI, int(ones)),
        _ => return None,
    };
    Some((combiner, identity?))
}

fn parallel(m: &mut Machine<'_>, op: &Op) -> Result<Vec<Datum>> {
    let [lower, upper] = decided(m, op)?.try_into().ok().verified()?;
    let bounds = |values: Vec<i64>, groups, pick: fn(i64, i64) -> i64| {
        let mut values = values.into_iter();
        op.ints(groups)?
            .into_iter()
            .map(|size| values.by_ref().take(size as usize).reduce(pick))
            .collect::<Option<Vec<_>>>()
    };
    let grid = [
        bounds(lower, "lowerBoundsGroups", i64::max).verified()?,
        bounds(upper, "upperBoundsGroups", i64::min).verified()?,
        op.ints("steps").verified()?,
    ];
    let kinds = reductions(op).verified()?;
    m.in_any_order(|m, backwards| {
        let mut terms = vec![Vec::new(); kinds.len()];
        for_each_point(&grid, backwards, |point| {
            m.run_region_on(&op.regions[0], point)?;
            terms.iter_mut().zip(&*point).try_for_each(|(terms, term)| term.lane().map(|lane| terms.push(lane)))
        })?;
        // Both runs must arrive at the same bounds.
        if backwards {
            terms.iter_mut().for_each(|terms| terms.reverse());
        }
        let reduced = kinds.iter().zip(&op.results).zip(terms);
        reduced.map(|((kind, result), terms)| reduce(m, kind, result, &terms).map(Datum::from)).collect()
    })
}

fn reduce(m: &mut Machine<'_>, kind: &str, result: &Value, terms: &[Lane]) -> Result<Lane> {
    if kind == "assign" {
        return Ok(if let [only] = terms { *only } else { Lane::UNKNOWN });
    }
    let (combiner, mut total) = reduction(kind, result).verified()?;
    if let (Arith::AddF | Arith::MulF, Some(format)) = (combiner, result.ty.float()) {
        let combiner = if combiner == Arith::AddF { FloatOp::Add } else { FloatOp::Mul };
        return Ok(in_any_order(combiner, format, &[&[total], terms].concat()));
    }
    let combine = Op::new(combiner, &[result.clone(), result.clone()]).with_results(vec![result.clone()]);
    for &term in terms {
        total = m.apply(&combine, &[total.into(), term.into()])?.pop().verified()?.lane()?;
    }
    Ok(total)
}

/// The outer bound, if there is one, and the rest of the basis.
fn basis(op: &Op, args: &[Datum]) -> Result<(Option<i64>, Vec<i64>)> {
    let mut sizes = mixed(&op.ints("static_basis").verified()?, &args[op.range("dynamic_basis")])?;
    let product = sizes.iter().try_fold(1i64, |product, &size| moderate(product.checked_mul(size)?));
    if product.is_none() || sizes.iter().any(|&size| size <= 0) {
        return Err(Stop::Unclear("a basis is not positive, or is close to overflow"));
    }
    Ok(((sizes.len() == op.group("multi_index").len() && !sizes.is_empty()).then(|| sizes.remove(0)), sizes))
}

fn delinearize(op: &Op, args: &[Datum]) -> Result<Vec<Datum>> {
    let ((outer, inner), linear) = (basis(op, args)?, args[0].lane()?);
    let (mut rest, mut parts) = (linear.bits as i64, Vec::new());
    // An outer bound lets passes conclude that the index lies below it, and is not negative.
    let known = moderate(rest).is_some() && (rest >= 0 || outer.is_none());
    for size in inner.into_iter().rev() {
        parts.push(rest.rem_euclid(size));
        rest = rest.div_euclid(size);
    }
    let known = known && outer.is_none_or(|bound| rest < bound);
    let part = |value| if known { Lane::index(value) } else { Lane::UNKNOWN }.given(&[linear]).into();
    Ok(parts.into_iter().chain([rest]).rev().map(part).take(op.results.len()).collect())
}

fn linearize(op: &Op, args: &[Datum]) -> Result<Lane> {
    let (outer, inner) = basis(op, args)?;
    let lanes = args[op.range("multi_index")].iter().map(Datum::lane).collect::<Result<Vec<_>>>()?;
    let parts: Vec<i64> = lanes.iter().map(|lane| lane.bits as i64).collect();
    let (&first, rest) = parts.split_first().verified()?;
    let disjoint = rest.iter().zip(&inner).all(|(part, &size)| (0..size).contains(part));
    let promised = outer.is_none_or(|bound| (0..bound).contains(&first)) && (disjoint || !op.is_set("disjoint"));
    let step = |sum: i64, (&part, &size): (&i64, &i64)| moderate(moderate(sum.checked_mul(size)?)?.checked_add(part)?);
    let linear = if promised { rest.iter().zip(&inner).try_fold(first, step) } else { None };
    Ok(linear.map_or(Lane::UNKNOWN, Lane::index).given(&lanes))
}
