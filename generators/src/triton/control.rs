//! Loops and conditionals that carry a tensor.

use plumbline_ir::dialects::scf::Scf;
use plumbline_ir::{Op, Type, Value};

use super::KEEPING_SHAPE;
use super::draft::Draft;
use crate::config;
use crate::draw::Draw;

impl Draft<'_, '_> {
    /// One step, and back to the tensor's type.
    fn alter(&mut self, x: &Value) -> Value {
        let altered = self.step_among(&[KEEPING_SHAPE], x).unwrap_or_else(|| x.clone());
        self.like(&altered, &x.ty)
    }

    pub fn looped(&mut self, start: &Value, body: impl FnOnce(&mut Self, &Value) -> Value) -> Value {
        let trips = self.u.within(config::TRIPS);
        let (first, end, step) =
            (self.out.constant(&Type::I32, 0), self.number(trips), self.out.constant(&Type::I32, 1));
        let args = self.out.module.new_values(&[Type::I32, start.ty.clone()]);
        self.counter = Some((args[0].clone(), trips));
        let block = self.block(args.clone(), |draft| Op::new(Scf::Yield, &[body(draft, &args[1])]));
        self.counter = None;
        self.out.emit(Op::new(Scf::For, &[first, end, step, start.clone()]).with_region(block), start.ty.clone())
    }

    pub fn repeat(&mut self, x: &Value) -> Option<Value> {
        Some(self.looped(x, Self::alter))
    }

    pub fn branch(&mut self, x: &Value) -> Option<Value> {
        let number = self.u.within(0..=3);
        let (number, zero) = (self.scalar(number), self.out.constant(&Type::I32, 0));
        let condition = self.out.compare("sgt", &number, &zero);
        let [then, otherwise] = [true, self.u.coin()].map(|alters| {
            self.block(Vec::new(), |draft| Op::new(Scf::Yield, &[if alters { draft.alter(x) } else { x.clone() }]))
        });
        Some(self.out.emit(Op::new(Scf::If, &[condition]).with_region(then).with_region(otherwise), x.ty.clone()))
    }
}
