//! Fixed-point scaling and table look-up.

use plumbline_ir::Op;

use super::Call;
use super::number::{I32, Int, Number, require};
use crate::datum::lanewise;
use crate::stop::{Result, Stop, Verified};
use crate::{Array, Datum, Lane, State};

/// `value * multiplier / 2^shift`, rounded half up. Double rounding imitates a rounding at bit 31 before that.
pub(super) fn scaled(value: i128, multiplier: i128, shift: u32, double: bool) -> i128 {
    let first = if double && shift > 31 { (1 << 30) * if value < 0 { -1 } else { 1 } } else { 0 };
    (value * multiplier + (1 << shift >> 1) + first) >> shift
}

/// Whether the op rounds twice, and how far its result can be trusted.
fn rounding(op: &Op) -> (bool, State) {
    let mode = op.keyword("rounding_mode");
    (mode == Some("DOUBLE_ROUND"), if mode == Some("INEXACT_ROUND") { State::Inexact } else { State::Exact })
}

/// Lowerings use it for `tosa.mul` too, so it has none of the ranges that `tosa.rescale` requires. But its rounding term has
/// no meaning for a shift of 0.
pub(super) fn apply_scale(op: &Op, args: &[Datum]) -> Result<Datum> {
    let numbers = ["value", "multiplier", "output"].map(|name| Number::of(op.ty(name).verified()?));
    let [Ok(Number::Int(from)), Ok(Number::Int(by)), Ok(Number::Int(to))] = numbers else {
        return Err(Stop::unsupported("this form of tosa.apply_scale"));
    };
    let (double, state) = rounding(op);
    let known = from.signed && by.signed && to == I32 && from.width + by.width <= 64;
    lanewise(args, |lanes @ [value, multiplier, shift]| {
        let result = (known && (1..64).contains(&shift.bits))
            .then(|| scaled(from.value(value.bits), by.value(multiplier.bits), shift.bits as u32, double));
        let result = result.filter(|&result| to.holds(result)).map_or(Lane::UNKNOWN, |result| to.wrapped(result, &[]));
        Ok(result.at_most(state).at_most(Lane::exact(0).given(&lanes).state))
    })
}

pub(super) fn rescale(call: &Call<'_>) -> Result<Array> {
    let op = call.op;
    let side = |number, flag| match number {
        Number::Int(int) if int.width > 1 && int.width <= 48 && (int.signed || op.is_set(flag)) => {
            Ok(Int { signed: !op.is_set(flag), ..int })
        }
        _ => Err(call.no_meaning()),
    };
    let (from, to) = (side(call.number(0)?, "input_unsigned")?, side(call.result()?, "output_unsigned")?);
    let Number::Int(by) = call.number(1)? else { return Err(call.no_meaning()) };
    let (double, state) = rounding(op);
    let unsigned_fits = (from.signed && to.signed) || (from.signed != to.signed && from.width.max(to.width) <= 16);
    if !unsigned_fits || to.width > 32 || from.width + by.width > 64 || (double && by.width < 32) {
        return Err(Stop::Unclear("the specification has no such rescale"));
    }
    let point = |position: usize, int: Int| {
        let point = int.value(call.args[position].lanes[0].decided("a zero point")?);
        require(point == 0 || int.width == 8 || (int.width, point) == (16, 32768), &[], "a zero point is not 0")
            .map(|()| point)
    };
    let (input_zero, output_zero) = (point(3, from)?, point(4, to)?);
    Array::from_fn(&call.dims, |index| {
        let x = call.args[0].get(index)?;
        let channel = [if op.is_set("per_channel") { index.last().copied().unwrap_or(0) } else { 0 }];
        let multiplier = by.value(call.args[1].get(&channel)?.decided("a multiplier")?);
        let shift = call.args[2].get(&channel)?.decided("a shift")? as u32;
        require(multiplier >= 0 && (2..=62).contains(&shift), &[], "a scale is out of range")?;
        let (value, half) = (from.value(x.bits) - input_zero, 1 << (shift - 1));
        require(by.width < 32 || (-half..half).contains(&value), &[x], "a value is too large for its shift")?;
        let result = scaled(value, multiplier, shift, double);
        require(I32.holds(result) && I32.holds(result + output_zero), &[x], "an integer overflows")?;
        Ok(to.wrapped(to.clip(result + output_zero), &[x]).at_most(state))
    })
}

pub(super) fn table(call: &Call<'_>) -> Result<Array> {
    let (Number::Int(int), table) = (call.number(0)?, &call.args[1].lanes) else { return Err(call.no_meaning()) };
    let interpolates = match (int.width, call.result()?) {
        _ if !int.signed || call.number(1)? != Number::Int(int) => return Err(call.no_meaning()),
        (8, result) if result == Number::Int(int) => false,
        (16, Number::Int(I32)) => true,
        _ => return Err(call.no_meaning()),
    };
    require(table.len() == if interpolates { 513 } else { 256 }, &[], "a table has the wrong size")?;
    call.broadcast(|[x]| {
        let position = (int.value(x.decided("an index")?) + (1 << (int.width - 1))) as usize;
        if !interpolates {
            return Ok(table[position]);
        }
        let ends = [table[position >> 7], table[(position >> 7) + 1]];
        let [base, next] = ends.map(|end| int.value(end.bits));
        require(int.holds(next - base), &ends, "a table's slope overflows")?;
        Ok(I32.wrapped((base << 7) + (next - base) * (position & 127) as i128, &ends))
    })
}
