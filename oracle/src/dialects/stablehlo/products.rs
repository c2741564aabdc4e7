//! Sums of products: `dot_general` and `convolution`.

use plumbline_ir::dialects::stablehlo::Stablehlo::{Add, Multiply};
use plumbline_ir::dialects::stablehlo::{self, Record};

use super::number::Number;
use super::{Call, offsets, others, strides};
use crate::datum::for_each_index;
use crate::machine::Machine;
use crate::scalar::complex;
use crate::scalar::sum::{Sum, Term};
use crate::stop::{Result, Verified};
use crate::{Array, Lane, State};

/// The operands' elements as those of the result, which is what they are multiplied and added as.
fn factors(call: &Call<'_>) -> Result<[Vec<Lane>; 2]> {
    let (from, to) = (call.number(0)?, call.result()?);
    Ok([0, 1].map(|side| call.args[side].lanes.iter().map(|&lane| from.convert(to, lane)).collect()))
}

fn sum_of_products(call: &Call<'_>, pairs: &[[Lane; 2]]) -> Result<Lane> {
    let number = call.result()?;
    if let Number::Complex(format) = number {
        let parts = complex::sum_of_products(format, pairs.iter().map(|pair| pair.map(|lane| lane.parts(format))));
        // The products may be rounded to the operands' precision, or to that of an algorithm.
        let is_open = call.number(0)? != number || call.op.attr("algorithm").is_some();
        return Ok(Lane::from_parts(format, parts).at_most(if is_open { State::Inexact } else { State::Exact }));
    }
    let Number::Float(format) = number else {
        return pairs
            .iter()
            .try_fold(Lane::exact(0), |sum, &[a, b]| number.binary(Add, sum, number.binary(Multiply, a, b)?));
    };
    // The products may be rounded to the operands' precision, or fused.
    let working =
        call.op.operands[0].ty.float().filter(|from| from.fraction_bits() < format.fraction_bits()).unwrap_or(format);
    let products = pairs.iter().map(|&[a, b]| Term::new(format, a).times(Term::new(format, b)));
    let sum = Sum::of(working, products).lane(format);
    // An algorithm rounds the operands to formats of its own.
    Ok(if call.op.attr("algorithm").is_some() { sum.at_most(State::Inexact) } else { sum })
}

pub(super) fn dot_general(m: &mut Machine<'_>, call: &Call<'_>) -> Result<Array> {
    let numbers: [Vec<i64>; 4] = Record::of(call.op).verified()?;
    // For each side: where its batches, its free elements and its contracted ones lie.
    let [lhs, rhs] = [0, 1].map(|side| {
        let (shape, batching, contracting) = (&call.args[side].dims, &numbers[side], &numbers[side + 2]);
        let free = others(shape, &[&batching[..], contracting].concat());
        [batching, &free, contracting].map(|dims| offsets(shape, dims.iter().copied()))
    });
    m.spend(call.dims.iter().product::<usize>() * lhs[2].len())?;
    let ([a, b], mut lanes) = (factors(call)?, Vec::new());
    for (lhs_batch, rhs_batch) in lhs[0].iter().zip(&rhs[0]) {
        for (row, column) in lhs[1].iter().flat_map(|row| rhs[1].iter().map(move |column| (row, column))) {
            let pair = |(i, j)| [a[lhs_batch + row + i], b[rhs_batch + column + j]];
            lanes.push(sum_of_products(call, &lhs[2].iter().zip(&rhs[2]).map(pair).collect::<Vec<_>>())?);
        }
    }
    Ok(Array { dims: call.dims.clone(), lanes })
}

pub(super) fn convolution(m: &mut Machine<'_>, call: &Call<'_>) -> Result<Array> {
    let layouts = Record::layouts(call.op).verified()?;
    let [input, kernel, output] = layouts.map(|dims| dims.into_iter().map(|dim| dim as usize).collect::<Vec<_>>());
    let (axes, reversed) =
        (stablehlo::window(call.op).verified()?, call.op.ints("window_reversal").unwrap_or_default());
    let (lhs_strides, rhs_strides) = (strides(&call.args[0].dims), strides(&call.args[1].dims));
    let window: Vec<usize> = axes.iter().map(|axis| axis.window as usize).collect();
    let (batches, inputs, outputs) = (call.dims[output[0]], call.args[1].dims[kernel[0]], call.dims[output[1]]);
    let groups = |name| call.op.int(name).map(|count| count as usize).verified();
    let (batch_groups, feature_groups) = (groups("batch_group_count")?, groups("feature_group_count")?);
    m.spend(call.dims.iter().product::<usize>().saturating_mul(window.iter().product::<usize>() * inputs.max(1)))?;
    let ([lhs, rhs], format) = (factors(call)?, call.op.results[0].ty.float());
    Array::from_fn(&call.dims, |index| {
        let feature = index[output[1]];
        let batch = feature / (outputs / batch_groups) * batches + index[output[0]];
        let first = feature / (outputs / feature_groups) * inputs;
        let (mut pairs, mut pads_infinity) = (Vec::new(), false);
        for_each_index(&window, |entry| {
            let (mut source, mut weight) = (Some(batch * lhs_strides[input[0]]), feature * rhs_strides[kernel[1]]);
            for (i, axis) in axes.iter().enumerate() {
                let place = if reversed.get(i) == Some(&1) { window[i] - 1 - entry[i] } else { entry[i] };
                let along = axis.source(index[output[i + 2]], place);
                source = source.zip(along).map(|(start, along)| start + along * lhs_strides[input[i + 2]]);
                weight += entry[i] * rhs_strides[kernel[i + 2]];
            }
            pairs.extend((0..inputs).map(|channel| {
                let value =
                    source.map_or(Lane::exact(0), |start| lhs[start + (first + channel) * lhs_strides[input[1]]]);
                let factor = rhs[weight + channel * rhs_strides[kernel[0]]];
                pads_infinity |= source.is_none() && format.is_some_and(|format| !factor.interval(format).is_finite());
                [value, factor]
            }));
            Ok(())
        })?;
        // Implementations skip the padding, where the specification multiplies by it.
        Ok(sum_of_products(call, &pairs)?.at_most(if pads_infinity { State::Inexact } else { State::Exact }))
    })
}
