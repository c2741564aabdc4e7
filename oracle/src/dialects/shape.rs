//! The meaning of `shape` ops. A shape is held as its extent tensor, and a size as an index.
//!
//! Error values and failed constraints stop the run: passes may drop or move a constraint, and the lowerings do not
//! carry errors along.

use plumbline_ir::Op;
use plumbline_ir::dialects::unverified::shape::Shape;
use plumbline_ir::int::signed;

use crate::datum::indices;
use crate::machine::Machine;
use crate::scalar::int::IntOp;
use crate::stop::{Result, Stop, Verified, ensure};
use crate::{Array, Datum, Lane};

const ERROR: Stop = Stop::Unclear("a shape or a size is an error");

pub(super) fn eval(m: &mut Machine<'_>, kind: Shape, op: &Op, args: &[Datum]) -> Result<Vec<Datum>> {
    use Shape::*;
    let shapes = || args.iter().map(extents).collect::<Result<Vec<_>>>();
    let are_equal = || Ok::<bool, Stop>(shapes()?.windows(2).all(|pair| pair[0] == pair[1]));
    let sizes = |value: &Datum| {
        ensure(op.operands[0].ty.shaped().is_some())?;
        Ok::<Vec<i64>, Stop>(value.dims().iter().map(|&size| size as i64).collect())
    };
    let nth = |extents: Vec<i64>| size(extents.get(args[1].index()? as usize).copied());
    let witness =
        |holds: bool| if holds { Ok(Lane::bool(true).into()) } else { Err(Stop::Unclear("a constraint fails")) };
    let result = match kind {
        ConstShape => shape(&op.ints("shape").verified()?),
        ConstSize => size(op.int("value")),
        ShapeOf => shape(&sizes(&args[0])?),
        ValueAsShape => {
            let width = op.operands[0].ty.width().verified()?;
            let extent = |lane: &Lane| i64::try_from(signed(lane.decided("a size")?, width)).map_err(|_| ERROR);
            shape(&args[0].array()?.lanes.iter().map(extent).collect::<Result<Vec<_>>>()?)
        }
        FromExtents => shape(&indices(args)?),
        FromExtentTensor | ToExtentTensor => shape(&extents(&args[0])?),
        IndexToSize | SizeToIndex => size(Some(args[0].index()?)),
        Rank => size(Some(extents(&args[0])?.len() as i64)),
        NumElements => size(extents(&args[0])?.into_iter().try_fold(1, i64::checked_mul)),
        GetExtent => nth(extents(&args[0])?),
        Dim => nth(sizes(&args[0])?),
        Add => arithmetic(IntOp::Add, op, args),
        Mul => arithmetic(IntOp::Mul, op, args),
        Div => arithmetic(IntOp::FloorDivS, op, args),
        Max => combined(args, |a, b| Some(a.max(b))),
        Min => combined(args, |a, b| Some(a.min(b))),
        Meet => combined(args, |a, b| (a == b).then_some(a)),
        Concat => shape(&shapes()?.concat()),
        SplitAt => {
            let (all, index) = (extents(&args[0])?, args[1].index()?);
            let position = if index < 0 { index + all.len() as i64 } else { index };
            let (head, tail) = all.split_at_checked(position as usize).ok_or(ERROR)?;
            return Ok(vec![shape(head)?, shape(tail)?]);
        }
        Broadcast => shape(&broadcast(&shapes()?).ok_or(ERROR)?),
        Any if are_equal()? => args.first().cloned().verified(),
        Any => Err(ERROR),
        ShapeEq => Ok(Lane::bool(are_equal()?).into()),
        IsBroadcastable => Ok(Lane::bool(broadcast(&shapes()?).is_some()).into()),
        Reduce => {
            let mut totals = args[1..].to_vec();
            for (position, extent) in (0..).zip(extents(&args[0])?) {
                let point = [position, extent].map(|number| Datum::from(Lane::index(number)));
                totals = m.run_region(&op.regions[0], [&point, &totals[..]].concat())?;
            }
            return Ok(totals);
        }
        ConstWitness => witness(op.is_set("passing")),
        CstrBroadcastable => witness(broadcast(&shapes()?).is_some()),
        CstrEq => witness(are_equal()?),
        CstrRequire => witness(args[0].condition()?),
        AssumingAll => witness(true),
        Assuming => return m.run_region(&op.regions[0], Vec::new()),
        Yield | AssumingYield => Err(Stop::unsupported(op.name())),
    };
    let result = result?;
    if result.fits(&op.results[0].ty) { Ok(vec![result]) } else { Err(ERROR) }
}

fn extents(shape: &Datum) -> Result<Vec<i64>> {
    let extent = |&lane: &Lane| Some(Datum::from(lane).index()?).filter(|&extent| extent >= 0).ok_or(ERROR);
    shape.array()?.lanes.iter().map(extent).collect()
}

fn size(value: Option<i64>) -> Result<Datum> {
    match value {
        Some(value @ 0..) => Ok(Lane::index(value).into()),
        _ => Err(ERROR),
    }
}

fn shape(extents: &[i64]) -> Result<Datum> {
    let lanes = extents.iter().map(|&extent| size(Some(extent))?.lane()).collect::<Result<_>>()?;
    Ok(Array { dims: vec![crate::datum::lane_count(&[extents.len()])?], lanes }.into())
}

/// Indices may be negative, and sizes may not.
fn arithmetic(operator: IntOp, op: &Op, args: &[Datum]) -> Result<Datum> {
    let result = Datum::from(operator.apply(64, args[0].lane()?, args[1].lane()?)?);
    if op.types().all(|ty| ty.is_scalar()) { Ok(result) } else { size(Some(result.index()?)) }
}

/// Combines two sizes, or two shapes extent by extent.
fn combined(args: &[Datum], combine: fn(i64, i64) -> Option<i64>) -> Result<Datum> {
    if let [Datum::Scalar(_), Datum::Scalar(_)] = args {
        return size(combine(args[0].index()?, args[1].index()?));
    }
    let (lhs, rhs) = (extents(&args[0])?, extents(&args[1])?);
    match lhs.iter().zip(&rhs).map(|(&a, &b)| combine(a, b)).collect::<Option<Vec<_>>>() {
        Some(extents) if lhs.len() == rhs.len() => shape(&extents),
        _ => Err(ERROR),
    }
}

fn broadcast(shapes: &[Vec<i64>]) -> Option<Vec<i64>> {
    let mut result = vec![1; shapes.iter().map(Vec::len).max().unwrap_or(0)];
    for shape in shapes {
        for (found, &extent) in result.iter_mut().rev().zip(shape.iter().rev()) {
            if *found == 1 {
                *found = extent;
            } else if extent != 1 && extent != *found {
                return None;
            }
        }
    }
    Some(result)
}
