//! Ops that move elements and compute nothing.

use plumbline_ir::dialects::tosa::Tosa;

use super::Call;
use super::number::require;
use crate::Array;
use crate::datum::{OUT_OF_BOUNDS, for_each_index};
use crate::stop::{Result, Stop, Verified};

pub(super) fn rearrange(call: &Call<'_>) -> Result<Array> {
    let input = call.args[0];
    let list = match call.kind {
        Tosa::Transpose => call.op.ints("perms").verified()?,
        Tosa::Reverse => vec![call.axis()? as i64],
        _ => call.list(1),
    };
    if list.iter().any(|&entry| entry < 0) {
        return Err(Stop::Unclear("a shape operand leaves a size open"));
    }
    let mut source = vec![0i64; call.dims.len()];
    Array::from_fn(&call.dims, |index| {
        for (dim, &i) in index.iter().enumerate() {
            let (i, size) = (i as i64, input.dims[dim] as i64);
            match call.kind {
                Tosa::Transpose => source[list[dim] as usize] = i,
                Tosa::Reverse => source[dim] = if dim as i64 == list[0] { size - 1 - i } else { i },
                Tosa::Pad => source[dim] = i - list[2 * dim],
                Tosa::Slice => source[dim] = i + list[dim],
                _ => source[dim] = i % size,
            }
        }
        match input.get(&source) {
            Err(_) if call.kind == Tosa::Pad => call.args[2].get(&[0]),
            lane => lane,
        }
    })
}

pub(super) fn concat(call: &Call<'_>) -> Result<Array> {
    let rows: usize = call.dims[..call.axis()?].iter().product();
    let row = |row: usize| {
        call.args
            .iter()
            .flat_map(move |input| input.lanes.chunks(input.lanes.len() / rows).nth(row).unwrap_or_default())
    };
    Ok(Array { dims: call.dims.clone(), lanes: (0..rows).flat_map(row).copied().collect() })
}

/// The element of the values that `[batch, place, channel]` stands for.
fn looked_up(call: &Call<'_>, index: &[usize]) -> Result<[usize; 3]> {
    let row = call.args[1].get(&index[..2])?.decided("an index")?;
    Ok([index[0], usize::try_from(row).map_err(|_| OUT_OF_BOUNDS)?, index[2]])
}

pub(super) fn gather(call: &Call<'_>) -> Result<Array> {
    Array::from_fn(&call.dims, |index| call.args[0].get(&looked_up(call, index)?))
}

pub(super) fn scatter(call: &Call<'_>) -> Result<Array> {
    let mut result = call.args[0].clone();
    let mut written = vec![false; result.lanes.len()];
    for_each_index(&call.args[2].dims, |index| {
        let position = result.position(&looked_up(call, index)?).ok_or(OUT_OF_BOUNDS)?;
        require(!std::mem::replace(&mut written[position], true), &[], "a scatter writes an element twice")?;
        result.lanes[position] = call.args[2].get(index)?;
        Ok(())
    })?;
    Ok(result)
}
