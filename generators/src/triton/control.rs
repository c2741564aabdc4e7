//! Loops and conditionals that carry a tensor.

use plumbline_ir::dialects::arith::Arith;
use plumbline_ir::dialects::scf::Scf;
use plumbline_ir::dialects::triton::kernel::LOOP_HINTS;
use plumbline_ir::dialects::triton::tt::Tt;
use plumbline_ir::{Attr, Op, Type, Value, types_of};

use super::KEEPING_SHAPE;
use super::draft::{Draft, count, dims};
use crate::config;
use crate::draw::Draw;

impl Draft<'_, '_> {
    /// One step, and back to the tensor's type.
    fn alter(&mut self, x: &Value) -> Value {
        let altered = self.step_among(&[KEEPING_SHAPE], x).unwrap_or_else(|| x.clone());
        self.like(&altered, &x.ty)
    }

    /// A loop of at most the largest number of trips. Gives the first of the values that it carries.
    pub fn looped(&mut self, starts: &[Value], body: impl FnOnce(&mut Self, &[Value]) -> Vec<Value>) -> Value {
        let (trips, (first, step)) = (self.u.within(config::TRIPS), self.u.one_by_weight(config::FIRSTS_AND_STEPS));
        let end = first + trips * step - self.u.within(0..=step - 1);
        let bounds = [self.out.constant(&Type::I32, first), self.number(end), self.out.constant(&Type::I32, step)];
        let args = self.out.module.new_values(&[vec![Type::I32], types_of(starts)].concat());
        let block = self.block(args.clone(), |draft| {
            let mut counter = args[0].clone();
            if (first, step) != (0, 1) {
                counter = draft.out.binary(Arith::SubI, &counter, &bounds[0]);
                counter = draft.out.binary(Arith::DivSI, &counter, &bounds[2]);
            }
            draft.counter = Some((counter, trips));
            Op::new(Scf::Yield, &body(draft, &args[1..]))
        });
        self.counter = None;
        let mut op = Op::new(Scf::For, &[&bounds, starts].concat()).with_region(block);
        for hint in LOOP_HINTS {
            if !self.has_layouts && self.u.chance(config::LOOP_HINT_PERCENT) {
                op.attrs.set(hint, Attr::i32(self.u.within(2..=4)));
            }
        }
        let results = self.out.module.new_values(&types_of(starts));
        self.out.ops.push(op.with_results(results.clone()));
        results[0].clone()
    }

    pub fn repeat(&mut self, x: &Value) -> Option<Value> {
        Some(self.looped(std::slice::from_ref(x), |draft, carried| vec![draft.alter(&carried[0])]))
    }

    /// The loop of most real kernels: it moves pointers along a buffer, and adds up tiles or the sums of their rows.
    pub fn stream(&mut self, x: &Value) -> Option<Value> {
        let row = if self.has_layouts || self.u.coin() { None } else { Some(self.u.one_of([2, 8, 32, 64])) };
        let (tile, span) = (x.ty.with_dims(&[dims(x), Vec::from_iter(row)].concat()), count(x) * row.unwrap_or(1));
        if *x.ty.elem() == Type::I1 || !self.is_addressable(&tile) || span > config::MOST_ELEMENTS || dims(x).len() > 2
        {
            return None;
        }
        let sizes = tile.dims()?;
        let strides = Vec::from_iter((0..sizes.len()).map(|axis| sizes[axis + 1..].iter().product()));
        let (offsets, step) = (self.out.offsets(&tile, &strides), self.u.one_of([span, span, span + 1, 1]));
        let contents = self.noise(x.ty.elem(), span + step * config::TRIPS.end());
        let base = self.buffer(x.ty.elem(), contents);
        let pointers = self.out.pointers(&base, &offsets);
        let kind = match x.ty.float() {
            Some(_) => self.u.one_of([Arith::AddF, Arith::MaxNumF]),
            None => self.u.one_of([Arith::AddI, Arith::MaxSI, Arith::XOrI]),
        };
        Some(self.looped(&[x.clone(), pointers], |draft, carried| {
            let mut term = draft.out.emit(Op::grouped(Tt::Load, &[&carried[1..], &[], &[]]), tile.clone());
            if row.is_some() {
                let pair = draft.out.module.new_values(&[x.ty.elem().clone(), x.ty.elem().clone()]);
                let sum = draft
                    .block(pair.clone(), |it| Op::new(Tt::ReduceReturn, &[it.out.binary(kind, &pair[0], &pair[1])]));
                let op = Op::new(Tt::Reduce, &[term]).with_attr("axis", Attr::i32(dims(x).len() as i64));
                term = draft.out.emit(op.with_region(sum), x.ty.clone());
            }
            let step = draft.out.constant(&offsets.ty, step);
            vec![draft.out.binary(kind, &carried[0], &term), draft.out.binary(Tt::AddPtr, &carried[1], &step)]
        }))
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
