//! Shortcuts for reading and writing one element, and for the affine maps that say which.

use std::sync::Arc;

use plumbline_ir::affine::{AffineExpr, AffineMap};
use plumbline_ir::dialects::affine::Affine;
use plumbline_ir::dialects::memref::MemRef as Kind;
use plumbline_ir::dialects::tensor::Tensor;
use plumbline_ir::{Attr, Op, OpKind};

use super::Shortcut;
use crate::dialects::affine::moderate_value;
use crate::values::{Slot, Values};
use crate::{Datum, Lane};

/// The most operands of a map that has a shortcut.
const MAP_OPERANDS: usize = 8;

pub(super) fn find(op: &Op, operands: &[Slot], result: Option<Slot>) -> Option<Shortcut> {
    let kind = op.kind()?;
    if !matches!(kind, OpKind::MemRef(_) | OpKind::Affine(_) | OpKind::Tensor(_))
        || !op.types().all(|ty| ty.width().is_some_and(|width| width <= 64))
    {
        return None;
    }
    match (kind, operands) {
        (OpKind::MemRef(Kind::Load), &[memref, ref index @ ..]) => load(memref, Index::Plain(index.into()), result?),
        (OpKind::MemRef(Kind::Store), &[value, memref, ref index @ ..]) => {
            store(value, memref, Index::Plain(index.into()))
        }
        (OpKind::Affine(Affine::Load), &[memref, ref index @ ..]) => load(memref, Index::of(op, index)?, result?),
        (OpKind::Affine(Affine::Store), &[value, memref, ref index @ ..]) => {
            store(value, memref, Index::of(op, index)?)
        }
        (OpKind::Affine(Affine::Apply | Affine::Min), _) => extreme(Application::of(op, operands)?, i64::min, result?),
        (OpKind::Affine(Affine::Max), _) => extreme(Application::of(op, operands)?, i64::max, result?),
        (OpKind::Tensor(Tensor::Extract), &[tensor, ref index @ ..]) => extract(tensor, index.into(), result?),
        _ => None,
    }
}

struct Application {
    map: Arc<AffineMap>,
    operands: Vec<Slot>,
}

impl Application {
    fn of(op: &Op, operands: &[Slot]) -> Option<Application> {
        match op.attr("map")? {
            Attr::Map(map) if operands.len() == map.dims + map.symbols && operands.len() <= MAP_OPERANDS => {
                Some(Application { map: Arc::clone(map), operands: operands.into() })
            }
            _ => None,
        }
    }

    fn results(&self, values: &Values) -> Option<impl ExactSizeIterator<Item = Option<i64>>> {
        let mut operands = [0; MAP_OPERANDS];
        for (operand, &slot) in operands.iter_mut().zip(&self.operands) {
            *operand = values.exact(slot)? as i64;
        }
        Some(self.map.results.iter().map(move |expr| {
            let (dims, symbols) = operands[..self.operands.len()].split_at(self.map.dims);
            moderate_value(expr, dims, symbols)
        }))
    }
}

enum Index {
    Plain(Vec<Slot>),
    Mapped(Application),
}

impl Index {
    fn of(op: &Op, operands: &[Slot]) -> Option<Index> {
        let application = Application::of(op, operands)?;
        let is_identity = application.map.results.iter().map(AffineExpr::as_dim).eq((0..operands.len()).map(Some));
        Some(if is_identity { Index::Plain(application.operands) } else { Index::Mapped(application) })
    }

    /// The buffer of a memref, and where this element lies in it.
    #[inline(always)]
    fn place(&self, values: &Values, memref: Slot) -> Option<(usize, usize)> {
        let Datum::MemRef(view) = values.at(memref)? else { return None };
        let address = match self {
            Index::Plain(slots) => view.address_of(slots.iter().map(|&slot| values.exact(slot).map(|i| i as i64))),
            Index::Mapped(application) => view.address_of(application.results(values)?),
        };
        Some((view.buffer, address?))
    }
}

fn load(memref: Slot, index: Index, result: Slot) -> Option<Shortcut> {
    Some(Box::new(move |world| {
        let (buffer, address) = index.place(&world.values, memref)?;
        world.values.copy_lane(result, world.memory.lanes(buffer).ok()?.get(address)?);
        Some(())
    }))
}

fn store(value: Slot, memref: Slot, index: Index) -> Option<Shortcut> {
    Some(Box::new(move |world| {
        let ((buffer, address), lane) = (index.place(&world.values, memref)?, world.values.lane(value)?);
        overwrite(world.memory.lanes_mut(buffer).ok()?.get_mut(address)?, lane);
        Some(())
    }))
}

/// For a lane that is at most 64 bits wide. Copying all of one that has just been computed stalls the processor.
#[inline(always)]
pub(super) fn overwrite(element: &mut Lane, lane: &Lane) {
    if element.is_exact() && lane.is_exact() {
        element.bits = (lane.bits as u64).into();
    } else {
        *element = *lane;
    }
}

fn extract(tensor: Slot, index: Vec<Slot>, result: Slot) -> Option<Shortcut> {
    Some(Box::new(move |world| {
        let Datum::Array(array) = world.values.at(tensor)? else { return None };
        if index.len() != array.dims.len() {
            return None;
        }
        let mut position = 0;
        for (&slot, &dim) in index.iter().zip(&array.dims) {
            position = position * dim + world.values.exact(slot).filter(|&i| i < dim as u64)? as usize;
        }
        let lane = *array.lanes.get(position)?;
        world.values.set_lane(result, lane);
        Some(())
    }))
}

fn extreme(application: Application, pick: fn(i64, i64) -> i64, result: Slot) -> Option<Shortcut> {
    Some(Box::new(move |world| {
        let value = application.results(&world.values)?.reduce(|a, b| Some(pick(a?, b?)))??;
        world.values.set_exact(result, value as u64);
        Some(())
    }))
}
