//! The ops that move elements about, or count them.

use plumbline_ir::{Op, int};

use crate::datum::{OUT_OF_BOUNDS, lanewise, resolve_dims};
use crate::dialects::arith::width;
use crate::stop::{Result, Stop, Verified, ensure};
use crate::{Array, Datum, Lane};

fn result_dims(op: &Op) -> Result<Vec<usize>> {
    resolve_dims(&op.results[0].ty, &[])
}

/// The result, given the index in the source that each of its elements comes from.
fn picked(op: &Op, source: &Array, from: impl Fn(&[usize], &mut [usize]) -> Result<()>) -> Result<Datum> {
    let (dims, mut place) = (result_dims(op)?, vec![0; source.dims.len()]);
    ensure(dims.len() == place.len())?;
    Array::from_fn(&dims, |index| from(index, &mut place).and_then(|()| source.get(&place))).map(Datum::from)
}

pub(super) fn range(op: &Op) -> Result<Datum> {
    let start = i128::from(op.int("start").verified()?);
    Array::from_fn(&result_dims(op)?, |index| Ok(Lane::int(start + index[0] as i128, 32))).map(Datum::from)
}

pub(super) fn reshape(op: &Op, source: &Array) -> Result<Datum> {
    Ok(Array { dims: result_dims(op)?, lanes: source.lanes.clone() }.into())
}

pub(super) fn broadcast(op: &Op, source: &Array) -> Result<Datum> {
    picked(op, source, |index, place| {
        for ((place, &at), &size) in place.iter_mut().zip(index).zip(&source.dims) {
            *place = if size == 1 { 0 } else { at };
        }
        Ok(())
    })
}

pub(super) fn transpose(op: &Op, source: &Array) -> Result<Datum> {
    let order = op.ints("order").verified()?;
    picked(op, source, |index, place| {
        order.iter().zip(index).for_each(|(&dim, &at)| place[dim as usize] = at);
        Ok(())
    })
}

pub(super) fn gather(op: &Op, source: &Array, indices: &Array) -> Result<Datum> {
    let (axis, width) = (op.int("axis").verified()? as usize, width(&op.operands[1..])?);
    picked(op, source, |index, place| {
        place.copy_from_slice(index);
        let chosen = int::signed(indices.get(index)?.decided("an index")?, width);
        place[axis] = usize::try_from(chosen).map_err(|_| OUT_OF_BOUNDS)?;
        Ok(())
    })
}

pub(super) fn join(lhs: &Array, rhs: &Array) -> Datum {
    let lanes = lhs.lanes.iter().zip(&rhs.lanes).flat_map(|(&lhs, &rhs)| [lhs, rhs]).collect();
    Array { dims: [&lhs.dims[..], &[2]].concat(), lanes }.into()
}

pub(super) fn split(op: &Op, source: &Array) -> Result<Vec<Datum>> {
    let dims = result_dims(op)?;
    let half =
        |first| Array { dims: dims.clone(), lanes: source.lanes.iter().skip(first).step_by(2).copied().collect() };
    Ok(vec![half(0).into(), half(1).into()])
}

pub(super) fn histogram(op: &Op, values: &Datum, mask: Option<&Datum>) -> Result<Datum> {
    let mut counts = Array::filled(&result_dims(op)?, Lane::exact(0))?;
    ensure(counts.dims.len() == 1 && width(&op.operands)? == 32 && width(&op.results)? == 32)?;
    lanewise(&[values.clone(), mask.cloned().unwrap_or(Lane::bool(true).into())], |[value, mask]| {
        if mask.decided("a mask")? != 0 {
            // Releases differ in what they do with it, and none says.
            let outside = Stop::Unclear("a value lies in no bin of a histogram");
            counts.lanes.get_mut(value.decided("a bin")? as usize).ok_or(outside)?.bits += 1;
        }
        Ok(value)
    })?;
    Ok(counts.into())
}
