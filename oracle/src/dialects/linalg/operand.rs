//! Which element of an operand each iteration of a structured op touches.

use std::sync::Arc;

use plumbline_ir::affine::{AffineExpr, AffineMap, AffineOperator};

use crate::datum::OUT_OF_BOUNDS;
use crate::stop::{Result, Verified};
use crate::{Datum, Lane, MemRef, Memory};

/// `start`, plus a multiple of each loop's position.
pub(super) struct Linear {
    pub start: i64,
    pub steps: Vec<i64>,
}

impl Linear {
    /// The map's results, if all of them are linear.
    pub fn all(map: &AffineMap, loops: usize) -> Option<Vec<Linear>> {
        let linear = |expr| {
            let mut linear = Linear { start: 0, steps: vec![0; loops] };
            linear.add(expr, 1).map(|()| linear)
        };
        if map.dims == loops { map.results.iter().map(linear).collect() } else { None }
    }

    fn add(&mut self, expr: &AffineExpr, factor: i64) -> Option<()> {
        match expr {
            AffineExpr::Constant(value) => self.start = self.start.checked_add(value.checked_mul(factor)?)?,
            &AffineExpr::Dim(dim) => self.steps[dim] = self.steps.get(dim)?.checked_add(factor)?,
            AffineExpr::Binary(AffineOperator::Add, lhs, rhs) => self.add(lhs, factor).and(self.add(rhs, factor))?,
            AffineExpr::Binary(AffineOperator::Mul, lhs, rhs) => match (&**lhs, &**rhs) {
                (AffineExpr::Constant(value), other) | (other, AffineExpr::Constant(value)) => {
                    self.add(other, factor.checked_mul(*value)?)?;
                }
                _ => return None,
            },
            _ => return None,
        }
        Some(())
    }

    /// The addresses of these indices in a view, if all iterations stay inside it.
    fn in_view(index: &[Linear], view: &MemRef, counts: &[usize]) -> Option<Linear> {
        let start = view.address_of(index.iter().map(|linear| Some(linear.start)))? as i64;
        let mut steps = vec![0i64; counts.len()];
        for ((linear, &size), &stride) in index.iter().zip(&view.sizes).zip(&view.strides) {
            let (mut least, mut most) = (linear.start, linear.start);
            for ((step, &own), &count) in steps.iter_mut().zip(&linear.steps).zip(counts) {
                let reach = own.checked_mul(count as i64 - 1)?;
                (least, most) = (least.checked_add(reach.min(0))?, most.checked_add(reach.max(0))?);
                *step = step.checked_add(own.checked_mul(stride)?)?;
            }
            if least < 0 || most >= size as i64 {
                return None;
            }
        }
        Some(Linear { start, steps })
    }
}

/// A tensor or a memref, as the loops see it.
pub(super) struct Operand<'a> {
    pub datum: Datum,
    pub view: MemRef,
    map: &'a AffineMap,
    /// The addresses, if they are linear and all of them are known to be in bounds.
    pub linear: Option<Linear>,
}

impl<'a> Operand<'a> {
    pub fn new(memory: &Memory, datum: Datum, map: &'a AffineMap, index: Option<&[Linear]>, counts: &[usize]) -> Self {
        let view = if let Datum::MemRef(view) = &datum { MemRef::clone(view) } else { MemRef::row_major(datum.dims()) };
        let mut operand = Operand { datum, view, map, linear: None };
        if operand.lanes(memory).is_ok_and(|lanes| operand.view.lies_within(lanes.len())) {
            operand.linear = index.and_then(|index| Linear::in_view(index, &operand.view, counts));
        }
        operand
    }

    #[inline]
    pub fn address(&self, point: &[i64]) -> Result<usize> {
        match &self.linear {
            Some(Linear { start, steps }) => {
                Ok(steps.iter().zip(point).fold(*start, |address, (step, i)| address + step * i) as usize)
            }
            None => self.view.address(&self.map.eval(point).ok_or(OUT_OF_BOUNDS)?),
        }
    }

    #[inline]
    pub fn lanes<'b>(&'b self, memory: &'b Memory) -> Result<&'b [Lane]> {
        match &self.datum {
            Datum::MemRef(view) => memory.lanes(view.buffer),
            tensor => Ok(&tensor.array()?.lanes),
        }
    }

    #[inline]
    pub fn lanes_mut<'b>(&'b mut self, memory: &'b mut Memory) -> Result<&'b mut [Lane]> {
        match &mut self.datum {
            Datum::MemRef(view) => memory.lanes_mut(view.buffer),
            Datum::Array(array) => Ok(&mut Arc::make_mut(array).lanes),
            _ => None.verified(),
        }
    }

    #[inline]
    pub fn load(&self, memory: &Memory, address: usize) -> Result<Lane> {
        let Some(&lane) = self.lanes(memory)?.get(address) else { return Err(OUT_OF_BOUNDS) };
        Ok(lane)
    }

    #[inline]
    pub fn store(&mut self, memory: &mut Memory, address: usize, lane: Lane) -> Result<()> {
        let Some(element) = self.lanes_mut(memory)?.get_mut(address) else { return Err(OUT_OF_BOUNDS) };
        *element = lane;
        Ok(())
    }
}
