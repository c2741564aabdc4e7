//! The shape of a result, as it follows from the operands' types and the attributes. The rules, the interpreter and the
//! generator all ask here.

use super::Stablehlo::*;
use super::layout::{PADDINGS, RANGES};
use super::types::{at, dims, merged};
use super::{Indexing, Record};
use crate::{DYNAMIC, Op, OpKind};

/// The entries at all other positions than these.
pub fn without<T: Copy>(entries: &[T], positions: &[i64]) -> Vec<T> {
    (0..).zip(entries).filter(|(position, _)| !positions.contains(position)).map(|(_, &entry)| entry).collect()
}

/// How a window moves along one dimension.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Axis {
    /// The operand's size, and the window's.
    pub size: i64,
    pub window: i64,
    pub stride: i64,
    pub low: i64,
    pub high: i64,
    pub base_dilation: i64,
    pub window_dilation: i64,
}

fn dilated(size: i64, dilation: i128) -> i128 {
    if size == 0 { 0 } else { (i128::from(size) - 1) * dilation + 1 }
}

/// No type has a size beyond 64 bits, so any that is wrong will do.
fn narrowed(size: i128) -> i64 {
    i64::try_from(size).map_or(-1, |size| size.max(-1))
}

impl Axis {
    /// How many windows fit.
    pub fn count(&self) -> i64 {
        if self.size == DYNAMIC || self.window == DYNAMIC {
            return DYNAMIC;
        }
        let padded = dilated(self.size, self.base_dilation.into()) + i128::from(self.low) + i128::from(self.high);
        let span = dilated(self.window, self.window_dilation.into());
        if padded == 0 || span > padded { 0 } else { narrowed((padded - span) / i128::from(self.stride.max(1)) + 1) }
    }

    /// The operand's element under an entry of a window, unless padding is there.
    pub fn source(&self, window: usize, entry: usize) -> Option<usize> {
        let place = window as i128 * i128::from(self.stride) + entry as i128 * i128::from(self.window_dilation);
        let (place, gap) = (place - i128::from(self.low), i128::from(self.base_dilation.max(1)));
        (place % gap == 0 && (0..self.size.into()).contains(&(place / gap))).then_some((place / gap) as usize)
    }
}

/// The axes of a windowed op: all dimensions, or a convolution's spatial ones.
pub fn window(op: &Op) -> Option<Vec<Axis>> {
    let operand = op.operands.first()?.ty.dims()?;
    let (sizes, windows, dilations) = if op.is(Convolution) || op.is(DynamicConv) {
        let [input, kernel, _] = Record::layouts(op)?;
        let spatial = |sizes, layout: &[i64]| layout[2..].iter().map(|&dim| at(sizes, dim)).collect::<Option<Vec<_>>>();
        (spatial(operand, &input)?, spatial(dims(op, "rhs")?, &kernel)?, ["lhs_dilation", "rhs_dilation"])
    } else {
        (operand.to_vec(), op.ints("window_dimensions")?, ["base_dilations", "window_dilations"])
    };
    let [strides, base, gaps, padding] =
        ["window_strides", dilations[0], dilations[1], "padding"].map(|name| op.ints(name).unwrap_or_default());
    let axis = |(i, (&size, &window)): (usize, (&i64, &i64))| Axis {
        size: if op.is(DynamicConv) { DYNAMIC } else { size },
        window,
        stride: strides.get(i).copied().unwrap_or(1),
        low: padding.get(2 * i).copied().unwrap_or(0),
        high: padding.get(2 * i + 1).copied().unwrap_or(0),
        base_dilation: base.get(i).copied().unwrap_or(1),
        window_dilation: gaps.get(i).copied().unwrap_or(1),
    };
    Some(sizes.iter().zip(&windows).enumerate().map(axis).collect())
}

/// The three lists, entry by entry.
fn triples(op: &Op, names: [&str; 3]) -> Option<impl Iterator<Item = [i128; 3]>> {
    let (a, b, c) = (op.ints(names[0])?, op.ints(names[1])?, op.ints(names[2])?);
    Some(a.into_iter().zip(b).zip(c).map(|((a, b), c)| [a, b, c].map(i128::from)))
}

fn concatenated(op: &Op) -> Option<Vec<i64>> {
    let dim = usize::try_from(op.int("dimension")?).ok()?;
    let mut shapes: Vec<Vec<i64>> =
        op.operands.iter().map(|input| Some(input.ty.dims()?.to_vec())).collect::<Option<_>>()?;
    let sizes: Vec<i64> =
        shapes.iter_mut().map(|shape| shape.get_mut(dim).map(std::mem::take)).collect::<Option<_>>()?;
    let mut result = merged(shapes.iter().map(Vec::as_slice))?;
    let total = sizes.iter().map(|&size| i128::from(size)).sum();
    *result.get_mut(dim)? = if sizes.contains(&DYNAMIC) { DYNAMIC } else { narrowed(total) };
    Some(result)
}

fn convolved(op: &Op) -> Option<Vec<i64>> {
    let [input, kernel, output] = Record::layouts(op)?;
    let batch = at(dims(op, "lhs")?, input[0])?;
    let batch = if batch == DYNAMIC { batch } else { batch.checked_div(op.int("batch_group_count")?)? };
    let sizes =
        [batch, at(dims(op, "rhs")?, kernel[1])?].into_iter().chain(window(op)?.into_iter().map(|axis| axis.count()));
    let mut result = vec![0; output.len()];
    for (dim, size) in output.into_iter().zip(sizes) {
        *result.get_mut(usize::try_from(dim).ok()?)? = size;
    }
    Some(result)
}

/// The transform of real numbers is symmetric, so only half of its last dimension is kept.
fn transformed(op: &Op) -> Option<Vec<i64>> {
    let (mut sizes, length) = (dims(op, "operand")?.to_vec(), *op.ints("fft_length")?.last()?);
    match op.keyword("fft_type")? {
        "RFFT" => *sizes.last_mut()? = super::linear::half(length),
        "IRFFT" => *sizes.last_mut()? = length,
        _ => {}
    }
    Some(sizes)
}

/// The sizes of the first result, for an op that moves or combines elements. It takes the other rules for granted.
pub fn result_dims(op: &Op) -> Option<Vec<i64>> {
    let Some(OpKind::Stablehlo(kind)) = op.kind() else { return None };
    let first = op.operands.first().and_then(|operand| operand.ty.dims());
    match kind {
        Iota | BroadcastInDim | Reshape => Some(op.results.first()?.ty.dims()?.to_vec()),
        Concatenate => concatenated(op),
        DynamicSlice => op.ints("slice_sizes"),
        Pad => {
            let padded = |(&size, [low, high, gap]): (&i64, [i128; 3])| {
                if size == DYNAMIC { size } else { narrowed(dilated(size, gap + 1) + low + high) }
            };
            Some(first?.iter().zip(triples(op, PADDINGS)?).map(padded).collect())
        }
        Slice => triples(op, RANGES)?
            .map(|[start, limit, stride]| (limit - start + stride - 1).checked_div(stride).map(narrowed))
            .collect(),
        Transpose => op.ints("permutation")?.into_iter().map(|dim| at(first?, dim)).collect(),
        Gather => Indexing::of(op)?.shape(&op.ints("slice_sizes")?, dims(op, "start_indices")?),
        DynamicGather => Indexing::of(op)?.shape(&vec![DYNAMIC; first?.len()], dims(op, "start_indices")?),
        DotGeneral => {
            let ([lhs_batch, rhs_batch, lhs_sum, rhs_sum], lhs) = (Record::of(op)?, first?);
            let batch: Vec<i64> = lhs_batch.iter().map(|&dim| at(lhs, dim)).collect::<Option<_>>()?;
            let free = [(lhs, [lhs_batch, lhs_sum]), (dims(op, "rhs")?, [rhs_batch, rhs_sum])];
            Some([batch, free.map(|(sizes, taken)| without(sizes, &taken.concat())).concat()].concat())
        }
        Convolution | DynamicConv => convolved(op),
        Reduce => Some(without(first?, &op.ints("dimensions")?)),
        ReduceWindow => Some(window(op)?.iter().map(Axis::count).collect()),
        Fft => transformed(op),
        TriangularSolve => Some(dims(op, "b")?.to_vec()),
        Reverse | DynamicUpdateSlice | Scatter | Map | SelectAndScatter | Sort => Some(first?.to_vec()),
        _ => None,
    }
}
