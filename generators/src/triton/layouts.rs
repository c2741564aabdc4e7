//! Layouts drawn at random, and the steps that only change them.

use plumbline_ir::dialects::triton::ttg::Ttg;
use plumbline_ir::dialects::triton::{Arch, Blocked, Layout, MemDesc, layout_of, with_layout};
use plumbline_ir::{Attr, Op, Type, Value};

use super::draft::{Draft, dims};
use crate::config;
use crate::draw::Draw;

#[derive(Clone, Copy)]
enum Kind {
    Blocked,
    Slice,
    Linear,
    Accumulator,
    Operand,
}

impl Draft<'_, '_> {
    pub fn blocked(&mut self, rank: usize) -> Blocked {
        let registers = self.u.one_by_weight([(1, 4), (2, 3), (4, 3), (8, 2), (16, 1)]);
        Blocked {
            size_per_thread: self.spread(registers, rank),
            lanes: self.spread(self.gpu.arch.lanes(), rank),
            warps: self.spread(self.warps, rank),
            order: self.permutation(rank),
        }
    }

    /// Each bit of the index goes to a register, a lane or a warp. Lanes and warps that get none hold copies.
    pub fn linear(&mut self, dims: &[i64]) -> [Vec<Vec<i64>>; 3] {
        let mut bits = Vec::new();
        for (axis, size) in dims.iter().enumerate() {
            let basis = |bit| Vec::from_iter((0..dims.len()).map(|dim| i64::from(dim == axis) << bit));
            bits.extend((0..size.ilog2()).map(basis));
        }
        self.u.shuffle(&mut bits);
        let registers = bits.split_off(bits.len() - self.u.below(bits.len().min(2) + 1));
        let [lane, warp] = [self.gpu.arch.lanes(), self.warps].map(|count| {
            let mut place = || if self.u.chance(config::REPLICATED_PERCENT) { None } else { bits.pop() };
            let mut bases = Vec::from_iter((0..count.ilog2()).map(|_| place().unwrap_or_else(|| vec![0; dims.len()])));
            self.u.shuffle(&mut bases);
            bases
        });
        [[registers, bits].concat(), lane, warp]
    }

    /// The layout of a matrix unit's result, for factors of this width.
    pub fn accumulator(&mut self, width: u32) -> Layout {
        let warps = self.spread(self.warps, 2);
        if self.gpu.arch != Arch::Gfx942 {
            return Layout::Mma { warps };
        }
        let (size, depth) = self.u.one_of([(32, 8), (16, 16)]);
        Layout::Mfma {
            warps,
            instruction: vec![size, size, if width == 8 { 2 * depth } else { depth }],
            transposed: self.u.coin(),
        }
    }

    /// The layout in which a matrix unit takes a factor of this width. A thread holds `steps` instructions' worth in a row.
    pub fn factor(&self, index: i64, parent: &Layout, width: u32, steps: i64) -> Layout {
        let bits = if self.gpu.arch == Arch::Gfx942 { 64 } else { 32 };
        let k_width = if let Layout::Blocked(_) = parent { 0 } else { steps * bits / i64::from(width.clamp(8, 32)) };
        Layout::DotOperand { index, parent: parent.clone().into(), k_width }
    }

    fn layout(&mut self, dims: &[i64], elem: &Type, may_be_linear: bool) -> Layout {
        let (is_matrix, is_new) = (dims.len() == 2, self.gpu.has_linear_layouts());
        let kinds = [
            (Kind::Blocked, 10),
            (Kind::Slice, 4),
            (Kind::Linear, 7 * usize::from(may_be_linear && is_new)),
            (Kind::Accumulator, 4 * usize::from(is_matrix)),
            (Kind::Operand, 4 * usize::from(is_matrix && is_new)),
        ];
        let width = elem.width().unwrap_or(32);
        match self.u.one_by_weight(kinds) {
            Kind::Blocked => Layout::Blocked(self.blocked(dims.len())),
            Kind::Slice if dims.len() == 1 && self.u.coin() => self.accumulator(width).slice(self.u.below(2)),
            Kind::Slice => Layout::Blocked(self.blocked(dims.len() + 1)).slice(self.u.below(dims.len() + 1)),
            Kind::Linear => Layout::Linear(self.linear(dims)),
            Kind::Accumulator => self.accumulator(width),
            Kind::Operand => {
                let (parent, index, steps) =
                    (self.accumulator(width), self.u.within(0..=1), self.u.one_of([1, 1, 2, 4]));
                self.factor(index, &parent, width, steps)
            }
        }
    }

    fn laid_out(&mut self, dims: &[i64], elem: Type, may_be_linear: bool) -> Type {
        let layout = self.has_layouts.then(|| self.layout(dims, &elem, may_be_linear));
        with_layout(&Type::tensor(dims, elem), layout.as_ref())
    }

    /// A tensor type with any layout, if the kernel has layouts.
    pub fn tensor(&mut self, dims: &[i64], elem: Type) -> Type {
        self.laid_out(dims, elem, true)
    }

    /// One whose layout also fits the thinner tensors that addresses are built from.
    pub fn addressable(&mut self, dims: &[i64], elem: Type) -> Type {
        self.laid_out(dims, elem, dims.len() == 1)
    }

    pub fn is_addressable(&self, ty: &Type) -> bool {
        ty.rank() == Some(1) || !layout_of(ty).is_some_and(|layout| layout.depends_on_shape())
    }

    pub fn convert_to(&mut self, x: &Value, layout: &Layout) -> Value {
        self.out.convert(x, &with_layout(&x.ty, Some(layout)))
    }

    /// The tensor in a blocked layout: its own, or a new one.
    pub fn in_blocked(&mut self, x: &Value) -> (Value, Option<Blocked>) {
        match layout_of(&x.ty) {
            None => (x.clone(), None),
            Some(Layout::Blocked(blocked)) => (x.clone(), Some(blocked)),
            Some(_) => {
                let blocked = self.blocked(dims(x).len());
                (self.convert_to(x, &Layout::Blocked(blocked.clone())), Some(blocked))
            }
        }
    }

    pub fn relayout(&mut self, x: &Value) -> Option<Value> {
        x.ty.encoding()?;
        let ty = self.tensor(&dims(x), x.ty.elem().clone());
        Some(self.out.convert(x, &ty))
    }

    pub fn through_shared(&mut self, x: &Value, transposes: bool) -> Option<Value> {
        // Shared memory is addressed in bytes, and old releases swizzle only matrices.
        let (dims, elem) = (dims(x), x.ty.elem().clone());
        let (is_matrix, is_new) = (dims.len() == 2, self.gpu.has_linear_layouts());
        let is_possible = if transposes { is_matrix && is_new } else { is_matrix || is_new };
        if !self.has_layouts || elem == Type::I1 || !is_possible {
            return None;
        }
        let [vec, per_phase, max_phase] = [4, 2, 3].map(|most| 1 << self.u.within(0..=most));
        let order = self.permutation(dims.len());
        let layout = Layout::Swizzled { vec, per_phase, max_phase, order: order.clone() };
        let mutable = self.u.coin();
        let ty = MemDesc { tensor: with_layout(&x.ty, Some(&layout)), mutable }.to_type();
        let buffer = self.out.emit(Op::new(Ttg::LocalAlloc, if mutable { &[] } else { std::slice::from_ref(x) }), ty);
        if mutable {
            self.out.ops.push(Op::new(Ttg::LocalStore, &[x.clone(), buffer.clone()]));
        }
        if transposes {
            let (dims, order) = ([dims[1], dims[0]], order.iter().map(|dim| 1 - dim).collect());
            let layout = Layout::Swizzled { vec, per_phase, max_phase, order };
            let view = MemDesc { tensor: with_layout(&x.ty.with_dims(&dims), Some(&layout)), mutable }.to_type();
            let view =
                self.out.emit(Op::new(Ttg::MemDescTrans, &[buffer]).with_attr("order", Attr::i32s(&[1, 0])), view);
            let ty = self.tensor(&dims, elem);
            return Some(self.out.unary(Ttg::LocalLoad, &view, ty));
        }
        let ty = self.tensor(&dims, elem);
        let loaded = self.out.unary(Ttg::LocalLoad, &buffer, ty);
        if !mutable || self.u.coin() {
            return Some(loaded);
        }
        // The buffer is used again, so the second store has to wait for the first load.
        let second = self.operand(&loaded.ty);
        self.out.ops.push(Op::new(Ttg::LocalStore, &[second, buffer.clone()]));
        let again = self.out.unary(Ttg::LocalLoad, &buffer, x.ty.clone());
        Some(self.merge(&loaded, &again))
    }
}
