//! Ops that compute each element from many: reductions, pooling, convolutions, matmul and resize.

use plumbline_ir::dialects::tosa::Tosa::*;

use super::Call;
use super::number::{I32, Int, Number};
use super::quantized::scaled;
use crate::datum::{for_each_index, lane_count};
use crate::machine::Machine;
use crate::scalar::float::FloatOp;
use crate::scalar::interval::{Interval, epsilon};
use crate::scalar::sum::{Sum, Term, in_any_order};
use crate::stop::{Result, Stop, Verified};
use crate::{Array, Lane, State};

pub(super) fn reduce(m: &mut Machine<'_>, call: &Call<'_>) -> Result<Array> {
    let (input, axis, number) = (call.args[0], call.axis()?, call.number(0)?);
    m.spend(input.lanes.len())?;
    let (length, inner): (usize, usize) = (input.dims[axis], input.dims[axis + 1..].iter().product());
    let line = |i: usize| {
        let start = i / inner * inner * length + i % inner;
        combine(call, number, &(0..length).map(|k| input.lanes[start + k * inner]).collect::<Vec<_>>())
    };
    Ok(Array { dims: call.dims.clone(), lanes: (0..input.lanes.len() / length).map(line).collect::<Result<_>>()? })
}

fn combine(call: &Call<'_>, number: Number, lanes: &[Lane]) -> Result<Lane> {
    match (call.kind, number) {
        (ReduceAll, Number::Int(Int { width: 1, .. })) => {
            Ok(Lane::bool(lanes.iter().all(|lane| lane.bits == 1)).given(lanes))
        }
        (ReduceAny, Number::Int(Int { width: 1, .. })) => {
            Ok(Lane::bool(lanes.iter().any(|lane| lane.bits == 1)).given(lanes))
        }
        (ReduceAll | ReduceAny, _) => Err(call.no_meaning()),
        _ if !number.has_arithmetic() => Ok(Lane::UNKNOWN),
        (ReduceMax | MaxPool2d | ReduceMin, _) => Ok(number.extreme(call.kind != ReduceMin, call.ignores_nan(), lanes)),
        (ArgMax, _) => {
            let Number::Int(int) = call.result()? else { return Err(call.no_meaning()) };
            let best = number.extreme(true, call.ignores_nan(), lanes);
            let is_best = |&lane: &Lane| {
                number.order(lane, best).map_or(number.is_nan(lane) && number.is_nan(best), |order| order.is_eq())
            };
            let at = lanes.iter().position(is_best).unwrap_or(0);
            // Of equal elements the first wins.
            let wins = |(other, &lane): (usize, &Lane)| match other == at {
                true => Lane::bool(true).at_most(if lane.is_bounded() { State::Exact } else { lane.state }),
                false => number.test(lanes[at], lane, |order| {
                    order.map(|order| order.is_gt() || (order.is_eq() && at < other)) == Some(true)
                }),
            };
            int.checked(at as i128, &lanes.iter().enumerate().map(wins).collect::<Vec<_>>())
        }
        (ReduceSum, Number::Float(format)) => Ok(in_any_order(FloatOp::Add, format, lanes)),
        (_, Number::Float(format)) => Ok(in_any_order(FloatOp::Mul, format, lanes)),
        (_, Number::Int(int)) => lanes[1..].iter().try_fold(lanes[0], |total, &next| {
            let (a, b) = (int.value(total.bits), int.value(next.bits));
            int.checked(if call.kind == ReduceSum { a + b } else { a * b }, &[total, next])
        }),
    }
}

/// A window attribute, in a type that no sum of its products overflows.
fn wide(call: &Call<'_>, name: &str) -> Result<Vec<i128>> {
    Ok(call.op.ints(name).verified()?.into_iter().map(i128::from).collect())
}

pub(super) fn pool(m: &mut Machine<'_>, call: &Call<'_>) -> Result<Array> {
    let (stride, pad, number) = (wide(call, "stride")?, wide(call, "pad")?, call.number(0)?);
    let kernel: Vec<usize> = wide(call, "kernel")?.into_iter().map(|size| size as usize).collect();
    m.spend(lane_count(&call.dims)? * lane_count(&kernel)?)?;
    Array::from_fn(&call.dims, |at| {
        let mut lanes = Vec::new();
        for_each_index(&kernel, |tap| {
            let place = |i: usize| at[i + 1] as i128 * stride[i] - pad[2 * i] + tap[i] as i128;
            lanes.extend(call.args[0].get(&[at[0] as i128, place(0), place(1), at[3] as i128]));
            Ok(())
        })?;
        if call.kind == MaxPool2d { combine(call, number, &lanes) } else { average(call, number, &lanes) }
    })
}

fn average(call: &Call<'_>, number: Number, lanes: &[Lane]) -> Result<Lane> {
    let (input_zero, output_zero, count) = (call.zero_point(1)?, call.zero_point(2)?, lanes.len());
    match number {
        _ if number != call.result()? => Err(call.no_meaning()),
        Number::Float(format) => {
            Ok(Sum::of(format, lanes.iter().map(|&lane| Term::new(format, lane))).divided(format, count as u64))
        }
        Number::Int(int) if !int.signed || int.width > 16 => Ok(Lane::UNKNOWN),
        Number::Int(int) => {
            let sum = lanes.iter().map(|lane| int.value(lane.bits) - input_zero).sum();
            I32.checked(sum, lanes)?;
            // The specification divides by multiplying with a 31-bit reciprocal.
            let bits = count.next_power_of_two().ilog2();
            let reciprocal = (((1i128 << 30) + 1) << bits) / count.max(1) as i128;
            Ok(int.wrapped(int.clip(scaled(sum, reciprocal, 30 + bits, false) + output_zero), lanes))
        }
    }
}

pub(super) fn convolve(m: &mut Machine<'_>, call: &Call<'_>) -> Result<Array> {
    let (input, weight, bias, last) = (call.args[0], call.args[1], &call.args[2].lanes, call.dims.len() - 1);
    let (transposed, depthwise) = (call.kind == TransposeConv2d, call.kind == DepthwiseConv2d);
    let (stride, pad) = (wide(call, "stride")?, wide(call, if transposed { "out_pad" } else { "pad" })?);
    let dilation = if transposed { Vec::new() } else { wide(call, "dilation")? };
    let factors = [(call.number(0)?, call.zero_point(3)?), (call.number(1)?, call.zero_point(4)?)];
    let (sum, added) = (call.result()?, call.number(2)?);
    let trust = convolution_trust(call, sum)?;
    // The kernel's places and, unless the channels are kept apart, the input's channels.
    let taps = if depthwise { &weight.dims[..2] } else { &weight.dims[1..] };
    m.spend(lane_count(&call.dims)? * lane_count(taps)?)?;
    Array::from_fn(&call.dims, |at| {
        let (channel, mut pairs) = (at[last], Vec::new());
        let mut source = vec![at[0] as i128; at.len()];
        for_each_index(taps, |tap| {
            for i in 0..last - 1 {
                let (out, tap) = (at[i + 1] as i128, tap[i] as i128);
                source[i + 1] = match out - pad[2 * i] - tap {
                    spread if transposed && spread % stride[i] == 0 => spread / stride[i],
                    _ if transposed => -1,
                    _ => out * stride[i] - pad[2 * i] + tap * dilation[i],
                };
            }
            let factor = if depthwise {
                source[last] = (channel / weight.dims[3]) as i128;
                weight.get(&[tap[0], tap[1], channel / weight.dims[3], channel % weight.dims[3]])?
            } else {
                source[last] = tap[last - 1] as i128;
                weight.get(&[&[channel], tap].concat())?
            };
            pairs.extend(input.get(&source).map(|lane| [lane, factor]));
            Ok(())
        })?;
        Ok(sum.dot(factors, &pairs, Some((added, bias[channel % bias.len()])))?.at_most(trust))
    })
}

/// An implementation may multiply by padding or skip it, which matters beside a value that may not be finite. And
/// an accumulator of another width than the result's is beyond the specification, but for floats in `f32`.
fn convolution_trust(call: &Call<'_>, sum: Number) -> Result<State> {
    let accumulator = Number::of(call.op.attr("acc_type").and_then(|ty| ty.as_type()).verified()?)?;
    let finite = |position: usize| {
        let format = call.op.operands[position].ty.float();
        call.args[position].lanes.iter().all(|lane| format.is_none_or(|format| lane.interval(format).is_finite()))
    };
    let usual = accumulator == sum
        || matches!((accumulator, sum), (Number::Float(wide), Number::Float(narrow)) if wide.width() > narrow.width());
    Ok(if !usual {
        State::Unknown
    } else if finite(0) && finite(1) {
        State::Exact
    } else {
        State::Inexact
    })
}

pub(super) fn matmul(m: &mut Machine<'_>, call: &Call<'_>) -> Result<Array> {
    let (a, b, sum) = (call.args[0], call.args[1], call.result()?);
    let factors = [(call.number(0)?, call.zero_point(2)?), (call.number(1)?, call.zero_point(3)?)];
    m.spend(lane_count(&call.dims)? * a.dims[2])?;
    Array::from_fn(&call.dims, |at| {
        let pair = |k| Ok([a.get(&[at[0], at[1], k])?, b.get(&[at[0], k, at[2]])?]);
        sum.dot(factors, &(0..a.dims[2]).map(pair).collect::<Result<Vec<_>>>()?, None)
    })
}

pub(super) fn resize(call: &Call<'_>) -> Result<Array> {
    let (input, scale, offset, border) = (call.args[0], call.list(1), call.list(2), call.list(3));
    let in_range = |i: usize| {
        let n = scale[2 * i];
        n <= 2048 && scale[2 * i + 1] < 16 * n && (-n..16 * n).contains(&offset[i]) && (-16 * n..n).contains(&border[i])
    };
    if !(in_range(0) && in_range(1)) {
        return Err(Stop::Undefined("a resize is out of range"));
    }
    let (number, result, units) = (call.number(0)?, call.result()?, [scale[0], scale[2]]);
    Array::from_fn(&call.dims, |at| {
        // In each direction: the two neighbours, each with its weight.
        let [rows, columns] = [0, 1].map(|i| {
            let place = at[i + 1] as i64 * scale[2 * i + 1] + offset[i];
            let (whole, part) = (place.div_euclid(units[i]), place.rem_euclid(units[i]));
            [(whole, units[i] - part), (whole + 1, part)]
                .map(|(at, weight)| (at.clamp(0, input.dims[i + 1] as i64 - 1) as usize, weight))
        });
        if call.op.keyword("mode") == Some("NEAREST_NEIGHBOR") {
            let nearest = |[low, high]: [(usize, i64); 2]| if high.1 >= low.1 { high.0 } else { low.0 };
            return if number == result {
                input.get(&[at[0], nearest(rows), nearest(columns), at[3]])
            } else {
                Err(call.no_meaning())
            };
        }
        let corners = rows.into_iter().flat_map(|row| columns.map(|column| (row, column)));
        let corners = corners.map(|((y, high), (x, wide))| Ok((input.get(&[at[0], y, x, at[3]])?, high * wide)));
        let (lanes, weights): (Vec<Lane>, Vec<i64>) = corners.collect::<Result<_>>()?;
        match (number, result) {
            (Number::Int(from), Number::Int(to))
                if from.signed && to.signed && to.width >= 32 && to.width > from.width =>
            {
                to.checked(
                    lanes.iter().zip(weights).map(|(lane, weight)| from.value(lane.bits) * i128::from(weight)).sum(),
                    &lanes,
                )
            }
            (Number::Float(format), _) if number == result => {
                let scale = (units[0] * units[1]) as f64;
                let term = |(&lane, weight)| Term::new(format, lane).times(Term::constant(weight as f64 / scale));
                let result = Sum::of(format, lanes.iter().zip(weights).map(term)).lane(format);
                // The weights are rounded, and one is found by subtracting the other from 1. So each corner bears on
                // the error, whatever its weight.
                let corners = lanes.iter().fold(Interval::EMPTY, |all, lane| all.hull(lane.interval(format)));
                let error = 4.0 * epsilon(format) * corners.magnitude();
                Ok(match corners.is_finite() {
                    true => result.or_within(format, result.interval(format).widened(0.0, error)),
                    false => result.at_most(State::Inexact),
                })
            }
            _ => Err(call.no_meaning()),
        }
    })
}
