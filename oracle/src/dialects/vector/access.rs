//! Reads and writes of memrefs and tensors. Each op is first turned into the place that each of its lanes touches.

use plumbline_ir::dialects::vector::{Transfer, Vector};
use plumbline_ir::{Op, Type, int};

use super::lanes::positions;
use super::{Masking, decided};
use crate::datum::{OUT_OF_BOUNDS, for_each_index, indices, lane_count, resolve_dims};
use crate::machine::Machine;
use crate::stop::{MASKED_OUT_OF_BOUNDS, Result, Stop, Verified};
use crate::{Datum, Lane, MemRef};

#[derive(Clone, Copy)]
enum Place {
    /// A position among the lanes of the buffer or tensor.
    At(usize),
    /// Masked off by the op itself, or past an edge that it may cross.
    Skipped,
    /// Masked off by the `vector.mask` around it.
    Masked,
}

struct Access<'a> {
    op: &'a Op,
    args: &'a [Datum],
    /// The base. A tensor is seen as a row-major view of its own lanes.
    view: MemRef,
    start: Vec<i64>,
    dims: Vec<usize>,
    mask: Option<Vec<bool>>,
    masking: Masking<'a>,
    masks_excuse_bounds: bool,
}

fn operand<'a>(op: &Op, args: &'a [Datum], name: &str) -> Option<&'a Datum> {
    args.get(op.range(name))?.first()
}

impl<'a> Access<'a> {
    fn new(
        op: &'a Op,
        args: &'a [Datum],
        vector: &Type,
        masking: Masking<'a>,
        masks_excuse_bounds: bool,
    ) -> Result<Access<'a>> {
        if op.ty("base").verified()?.elem() != vector.elem() {
            return Err(Stop::unsupported("a transfer between element types"));
        }
        if op.int("alignment").is_some_and(|bytes| bytes > i64::from(vector.width().unwrap_or(0).div_ceil(8))) {
            return Err(Stop::Unclear("an access promises more alignment than its elements have"));
        }
        let view = match operand(op, args, "base").verified()? {
            Datum::MemRef(memref) => (**memref).clone(),
            tensor => MemRef::row_major(tensor.dims()),
        };
        let (start, dims) = (indices(&args[op.range("indices")])?, resolve_dims(vector, &[])?);
        lane_count(&dims)?;
        let mask = operand(op, args, "mask").map(decided).transpose()?;
        Ok(Access { op, args, view, start, dims, mask, masking, masks_excuse_bounds })
    }

    fn places(&self, kind: Vector) -> Result<Vec<Place>> {
        match kind {
            Vector::Load | Vector::Store => self.block(),
            Vector::MaskedLoad | Vector::MaskedStore => self.rows(false),
            Vector::ExpandLoad | Vector::CompressStore => self.rows(true),
            Vector::Gather | Vector::Scatter => self.indexed(kind == Vector::Scatter),
            _ => self.transfer(),
        }
    }

    /// Why the lane with this position in the mask touches nothing, if it does not.
    fn masked_off(&self, position: usize) -> Option<Place> {
        if !self.masking.allows(position) {
            return Some(Place::Masked);
        }
        self.mask.as_ref().filter(|mask| mask.get(position) != Some(&true)).map(|_| Place::Skipped)
    }

    /// The index that lies `steps` from the start along the trailing dimensions.
    fn moved(&self, steps: &[usize]) -> Result<Vec<i64>> {
        let mut index = self.start.clone();
        if self.dims.iter().rev().skip(index.len()).any(|&dim| dim != 1) {
            return Err(Stop::Unclear("a vector has more dimensions than its memref"));
        }
        for (i, &step) in index.iter_mut().rev().zip(steps.iter().rev()) {
            *i = i.saturating_add(step as i64);
        }
        Ok(index)
    }

    /// A whole block is in bounds when its two corners are.
    fn block(&self) -> Result<Vec<Place>> {
        let last: Vec<usize> = self.dims.iter().map(|dim| dim.saturating_sub(1)).collect();
        self.view.address(&self.moved(&last)?)?;
        let rank = self.dims.len().min(self.view.strides.len());
        let (dims, strides) =
            (&self.dims[self.dims.len() - rank..], &self.view.strides[self.view.strides.len() - rank..]);
        Ok(positions(self.view.address(&self.start)?, dims, strides)?.into_iter().map(Place::At).collect())
    }

    /// When `packed`, the lanes of a row that are set lie next to each other.
    fn rows(&self, packed: bool) -> Result<Vec<Place>> {
        let (mut places, mut next) = (Vec::new(), 0);
        for_each_index(&self.dims, |index| {
            let mut steps = index.to_vec();
            let column = steps.last_mut().verified()?;
            if *column == 0 || !packed {
                next = *column;
            }
            *column = next;
            places.push(match self.masked_off(places.len()) {
                Some(place) => place,
                None => {
                    next += 1;
                    Place::At(self.view.address(&self.moved(&steps)?)?)
                }
            });
            Ok(())
        })?;
        Ok(places)
    }

    fn indexed(&self, distinct: bool) -> Result<Vec<Place>> {
        let offsets = operand(self.op, self.args, "index_vec").verified()?.lanes();
        let width = self.op.ty("index_vec").and_then(Type::width).verified()?;
        let mut sorted: Vec<u128> = offsets.iter().map(|offset| offset.bits).collect();
        sorted.sort_unstable();
        if distinct && sorted.windows(2).any(|pair| pair[0] == pair[1]) {
            // The documentation does not say whether a lane that is masked off counts.
            return Err(Stop::Unclear("a scatter has an index twice"));
        }
        let place = |(position, offset): (usize, &Lane)| {
            if let Some(place) = self.masked_off(position) {
                return Ok(place);
            }
            let offset = i64::try_from(int::signed(offset.decided("an index")?, width)).unwrap_or(-1);
            let mut index = self.start.clone();
            let last = index.last_mut().filter(|last| offset >= 0 && **last >= 0);
            let last = last.ok_or(Stop::Unclear("a gather or scatter has a negative index, or none"))?;
            *last = last.saturating_add(offset);
            match self.view.address(&index) {
                // Older releases count on through the following rows.
                Err(_) if index.len() > 1 => Err(Stop::Unclear("a gather or scatter leaves its row")),
                address => address.map(Place::At),
            }
        };
        offsets.iter().enumerate().map(place).collect()
    }

    fn transfer(&self) -> Result<Vec<Place>> {
        let (transfer, in_bounds) = Transfer::of(self.op).zip(self.op.ints("in_bounds")).verified()?;
        let mut may_cross = vec![false; self.start.len()];
        for (dim, in_bounds) in transfer.dims.iter().zip(in_bounds) {
            if let Some(crosses) = dim.and_then(|dim| may_cross.get_mut(dim)) {
                *crosses = in_bounds == 0;
            }
        }
        if self.start.iter().zip(&may_cross).any(|(&i, &crosses)| crosses && !(0..1 << 30).contains(&i)) {
            return Err(Stop::Unclear("a transfer starts before its base, or beyond the reach of a 32-bit mask"));
        }
        let (order, mut places, mut keeps_promise) = (transfer.mask_order(), Vec::new(), true);
        let mut at = self.start.clone();
        for_each_index(&self.dims, |index| {
            for (dim, &step) in transfer.dims.iter().zip(index).filter_map(|(dim, step)| dim.map(|dim| (dim, step))) {
                at[dim] = self.start[dim].saturating_add(step as i64);
            }
            let outside = |dim: &usize| !(0..self.view.sizes[*dim] as i64).contains(&at[*dim]);
            let crossed = (0..at.len()).filter(outside).any(|dim| may_cross[dim]);
            keeps_promise &= (0..at.len()).filter(outside).all(|dim| may_cross[dim]);
            let in_mask = order.iter().fold(0, |position, &dim| position * self.dims[dim] + index[dim]);
            places.push(match self.masked_off(in_mask) {
                Some(place) => place,
                None if crossed => Place::Skipped,
                None => Place::At(self.view.address(&at)?),
            });
            Ok(())
        })?;
        // The vectorizer makes such promises on purpose, and the documentation forbids them.
        if keeps_promise || self.masks_excuse_bounds { Ok(places) } else { Err(MASKED_OUT_OF_BOUNDS) }
    }
}

pub(super) fn read(m: &Machine<'_>, kind: Vector, op: &Op, args: &[Datum], masking: Masking<'_>) -> Result<Vec<Lane>> {
    let access = Access::new(op, args, &op.results[0].ty, masking, m.world.masks_excuse_bounds)?;
    let source = match operand(op, args, "base").verified()? {
        Datum::MemRef(memref) => m.world.memory.lanes(memref.buffer)?,
        tensor => tensor.lanes(),
    };
    let (padding, pass_thru) = (operand(op, args, "padding"), operand(op, args, "pass_thru").map(Datum::lanes));
    let lane = |(position, place): (usize, Place)| match (place, masking.passthru, padding) {
        (Place::At(address), ..) => source.get(address).copied().ok_or(OUT_OF_BOUNDS),
        (Place::Masked, Some(passthru), _) => passthru.get(position).copied().verified(),
        (.., Some(padding)) => padding.lane(),
        (Place::Masked, ..) => Ok(Lane::UNSPECIFIED),
        (Place::Skipped, ..) => pass_thru.and_then(|lanes| lanes.get(position).copied()).verified(),
    };
    access.places(kind)?.into_iter().enumerate().map(lane).collect()
}

pub(super) fn write(
    m: &mut Machine<'_>,
    kind: Vector,
    op: &Op,
    args: &[Datum],
    masking: Masking<'_>,
) -> Result<Vec<Datum>> {
    let writes = writes(kind, op, args, masking, m.world.masks_excuse_bounds)?;
    m.spend(operand(op, args, "valueToStore").verified()?.lanes().len())?;
    match operand(op, args, "base").verified()? {
        Datum::MemRef(memref) => {
            let dest = m.world.memory.lanes_mut(memref.buffer)?;
            for (address, lane) in writes {
                *dest.get_mut(address).ok_or(OUT_OF_BOUNDS)? = lane;
            }
            Ok(Vec::new())
        }
        tensor => Ok(vec![tensor.array()?.written(&writes)?.into()]),
    }
}

/// The lanes that are written, each with its position in the buffer or the tensor.
pub(super) fn writes(
    kind: Vector,
    op: &Op,
    args: &[Datum],
    masking: Masking<'_>,
    masks_excuse_bounds: bool,
) -> Result<Vec<(usize, Lane)>> {
    let places =
        Access::new(op, args, op.ty("valueToStore").verified()?, masking, masks_excuse_bounds)?.places(kind)?;
    let lanes = places.into_iter().zip(operand(op, args, "valueToStore").verified()?.lanes());
    Ok(lanes.filter_map(|(place, &lane)| if let Place::At(at) = place { Some((at, lane)) } else { None }).collect())
}
