//! Loops and conditionals. The layouts of what they carry must be joined.

use plumbline_ir::dialects::scf::Scf;
use plumbline_ir::{Op, Region, Type, Value};

use super::draft::Draft;
use crate::config;
use crate::draw::Draw;

impl Draft<'_, '_> {
    /// A step whose result has the type of `x`, and the terminator that hands it on.
    fn yield_like(&mut self, x: &Value) -> Option<Op> {
        let like = |draft: &mut Self| draft.step(x).filter(|y| y.ty == x.ty);
        let y = (0..config::YIELD_TRIES).find_map(|_| self.attempt(like)).or_else(|| self.binary(x))?;
        Some(Op::new(Scf::Yield, &[y]))
    }

    pub fn repeat(&mut self, x: &Value) -> Option<Value> {
        let count = self.within(config::TRIP_COUNTS);
        if self.depth >= config::DEEPEST_KERNEL_REGION {
            return None;
        }
        let end = if self.chance(config::RUN_TIME_TRIPS_PERCENT) {
            self.run_time_offset(count)
        } else {
            self.constant(&Type::I32, count as f64)
        }?;
        let (start, step) = (self.constant(&Type::I32, 0.0)?, self.constant(&Type::I32, 1.0)?);
        let first = if self.chance(config::NEW_CARRIED_PERCENT) { self.operand(&x.ty)? } else { x.clone() };
        let (counter, carried) = (self.new_value(Type::I32), self.new_value(x.ty.clone()));
        let body = self.block(vec![counter.clone(), carried.clone()], |draft| {
            draft.counters.push((counter, count.max(1)));
            let next = if first == *x { carried } else { draft.combine(&carried, x)? };
            draft.yield_like(&next)
        })?;
        self.emit(Op::new(Scf::For, &[start, end, step, first]).with_region(body), x.ty.clone())
    }

    pub fn branch(&mut self, x: &Value) -> Option<Value> {
        if self.depth >= config::DEEPEST_KERNEL_REGION {
            return None;
        }
        let condition = self.condition()?;
        let mut arms = [
            self.block(Vec::new(), |draft| draft.yield_like(x))?,
            self.block(Vec::new(), |draft| Some(Op::new(Scf::Yield, &[draft.operand(&x.ty)?])))?,
        ];
        arms.rotate_left(usize::from(self.coin()));
        self.emit(arms.into_iter().fold(Op::new(Scf::If, &[condition]), Op::with_region), x.ty.clone())
    }

    pub fn store_if(&mut self, x: &Value) -> Option<()> {
        let condition = self.condition()?;
        let body = self.block(Vec::new(), |draft| draft.store(x).map(|()| Op::new(Scf::Yield, &[])))?;
        self.push(Op::new(Scf::If, &[condition]).with_region(body).with_region(Region::default()))
    }
}
