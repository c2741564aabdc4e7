//! Ops that make or move elements, and compute nothing.

use plumbline_ir::dialects::stablehlo::Stablehlo::*;

use super::number::{Int, Number};
use super::{Call, chosen_by};
use crate::stop::{Result, Verified};
use crate::{Array, Lane};

pub(super) fn iota(call: &Call<'_>) -> Result<Array> {
    let (dim, to) = (call.op.int("iota_dimension").verified()? as usize, call.result()?);
    let from = Number::Int(Int { width: 64, signed: true });
    Array::from_fn(&call.dims, |index| Ok(from.convert(to, Lane::exact(index[dim] as u128))))
}

pub(super) fn rearrange(call: &Call<'_>) -> Result<Array> {
    let input = call.args[0];
    let list = call.list(match call.kind {
        BroadcastInDim => "broadcast_dimensions",
        Reverse => "dimensions",
        Transpose => "permutation",
        _ => "start_indices",
    })?;
    let strides = call.op.ints("strides").unwrap_or_default();
    let mut source = vec![0; input.dims.len()];
    Array::from_fn(&call.dims, |index| {
        for (dim, &size) in input.dims.iter().enumerate() {
            match call.kind {
                BroadcastInDim => source[dim] = if size == 1 { 0 } else { index[list[dim] as usize] },
                Reverse => source[dim] = if list.contains(&(dim as i64)) { size - 1 - index[dim] } else { index[dim] },
                Transpose => source[list[dim] as usize] = index[dim],
                _ => source[dim] = list[dim] as usize + index[dim] * strides[dim] as usize,
            }
        }
        input.get(&source)
    })
}

pub(super) fn concatenate(call: &Call<'_>) -> Result<Array> {
    let rows: usize = call.dims[..call.op.int("dimension").verified()? as usize].iter().product();
    let row = |row: usize| {
        call.args
            .iter()
            .flat_map(move |input| &input.lanes[row * (input.lanes.len() / rows)..][..input.lanes.len() / rows])
    };
    Ok(Array { dims: call.dims.clone(), lanes: (0..rows).flat_map(row).copied().collect() })
}

pub(super) fn pad(call: &Call<'_>) -> Result<Array> {
    let (low, interior) = (call.list("edge_padding_low")?, call.list("interior_padding")?);
    let mut source = vec![0; call.dims.len()];
    Array::from_fn(&call.dims, |index| {
        for (dim, &i) in index.iter().enumerate() {
            let (place, step) = (i as i128 - i128::from(low[dim]), i128::from(interior[dim]) + 1);
            source[dim] = if place % step == 0 { place / step } else { -1 };
        }
        call.args[0].get(&source).or_else(|_| call.args[1].get::<usize>(&[]))
    })
}

/// `dynamic_slice` and `dynamic_update_slice`. The start moves so that the slice fits.
pub(super) fn dynamic_slice(call: &Call<'_>) -> Result<Array> {
    let (input, first) = (call.args[0], call.op.range("start_indices").start);
    let slice = if call.kind == DynamicSlice { &call.dims } else { &call.args[1].dims };
    let lanes: Vec<Lane> = call.args[first..].iter().map(|index| index.lanes[0]).collect();
    let start = |(dim, &lane): (usize, &Lane)| {
        Ok(call.number(first)?.index(lane).clamp(0, (input.dims[dim] - slice[dim]) as i64))
    };
    let starts = lanes.iter().enumerate().map(start).collect::<Result<Vec<i64>>>()?;
    let (state, mut moved) = (chosen_by(&lanes), starts.clone());
    Array::from_fn(&call.dims, |index| {
        for (dim, &i) in index.iter().enumerate() {
            moved[dim] = i as i64 + if call.kind == DynamicSlice { starts[dim] } else { -starts[dim] };
        }
        let lane = if call.kind == DynamicSlice {
            input.get(&moved)
        } else {
            call.args[1].get(&moved).or_else(|_| input.get(index))
        };
        Ok(lane?.at_most(state))
    })
}
