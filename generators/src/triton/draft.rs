//! A kernel while it is being written.

use arbitrary::Unstructured;
use plumbline_ir::dialects::triton::kernel::{GRID, WARPS, kernel, set_threads};
use plumbline_ir::dialects::triton::tt::Tt;
use plumbline_ir::dialects::triton::{Arch, Emitter, Gpu, pointer};
use plumbline_ir::int::wrap;
use plumbline_ir::versions::Spelling;
use plumbline_ir::{Attr, Attrs, Block, Op, OpKind, Type, Value};

use crate::draw::{Draw, entropy};
use crate::{Program, config};

struct Parameter {
    value: Value,
    attrs: Attrs,
    input: Attr,
}

pub(super) struct Draft<'a, 'u> {
    pub u: &'a mut Unstructured<'u>,
    pub spelling: &'a Spelling,
    pub wanted: &'a [OpKind],
    pub gpu: Gpu,
    pub has_layouts: bool,
    pub warps: i64,
    pub grid: [i64; 3],
    pub out: Emitter,
    /// The results of the steps so far that are in scope.
    pub tensors: Vec<Value>,
    /// The counter of the loop around, and its trips.
    pub counter: Option<(Value, i64)>,
    parameters: Vec<Parameter>,
}

pub(super) fn dims(value: &Value) -> Vec<i64> {
    value.ty.dims().unwrap_or_default().to_vec()
}

pub(super) fn count(value: &Value) -> i64 {
    dims(value).iter().product()
}

impl<'a, 'u> Draft<'a, 'u> {
    pub fn new(u: &'a mut Unstructured<'u>, spelling: &'a Spelling, wanted: &'a [OpKind], has_layouts: bool) -> Self {
        let (warps, grid) = (u.one_by_weight(config::WARP_COUNTS), u.one_by_weight(config::GRIDS));
        let (out, tensors, counter, parameters) = Default::default();
        Draft { u, spelling, wanted, gpu: spelling.gpu, has_layouts, warps, grid, out, tensors, counter, parameters }
    }

    /// Sizes that multiply to `count`, which is a power of two.
    pub fn spread(&mut self, count: i64, rank: usize) -> Vec<i64> {
        let (mut sizes, mut bits) = (vec![1; rank], i64::from(count.ilog2()));
        while bits > 0 {
            let taken = self.u.within(1..=bits.min(3));
            sizes[self.u.below(rank)] <<= taken;
            bits -= taken;
        }
        sizes
    }

    pub fn shape(&mut self) -> Vec<i64> {
        let (bits, rank) = (self.u.one_by_weight(config::ELEMENT_BITS), self.u.one_by_weight(config::TRITON_RANKS));
        self.spread(1 << bits, rank)
    }

    pub fn element(&mut self) -> Type {
        self.u.one_by_weight(config::TRITON_ELEMENTS)
    }

    pub fn permutation(&mut self, rank: usize) -> Vec<i64> {
        let mut order = Vec::from_iter((0..rank as i64).rev());
        self.u.shuffle(&mut order);
        order
    }

    /// An `i32` that the compiler does not know.
    pub fn scalar(&mut self, number: i64) -> Value {
        let (value, mut attrs) = (self.out.module.new_value(Type::I32), Attrs::default());
        if number % 16 == 0 {
            attrs.set("tt.divisibility", Attr::i32(16));
        }
        self.parameters.push(Parameter { value: value.clone(), attrs, input: Attr::i32(number) });
        value
    }

    /// The number as an argument or as a constant.
    pub fn number(&mut self, number: i64) -> Value {
        if self.u.coin() { self.scalar(number) } else { self.out.constant(&Type::I32, number) }
    }

    /// A pointer to a new buffer.
    pub fn buffer(&mut self, elem: &Type, contents: Vec<u128>) -> Value {
        let (value, mut attrs) = (self.out.module.new_value(pointer(elem)), Attrs::default());
        if self.u.chance(config::ALIGNED_PERCENT) {
            attrs.set("tt.divisibility", Attr::i32(16));
        }
        if self.gpu.arch == Arch::Gfx942 && self.u.chance(config::SMALL_BUFFER_PERCENT) {
            attrs.set("tt.pointer_range", Attr::i32(32));
        }
        let input = Attr::dense(Type::tensor(&[contents.len() as i64], elem.clone()), contents);
        self.parameters.push(Parameter { value: value.clone(), attrs, input });
        value
    }

    /// Elements that differ from their neighbours, so that any scrambling shows.
    pub fn noise(&mut self, elem: &Type, count: i64) -> Vec<u128> {
        let (bytes, whole_range) = (entropy(&[self.u.seed()], 8 * count as usize), self.u.coin());
        let (width, largest) = (elem.width().unwrap_or(32), config::LARGEST_FLOAT_INPUT);
        let element = |bytes: &[u8]| {
            let random = bytes.iter().fold(0, |bits, &byte| bits << 8 | i64::from(byte));
            match elem.float() {
                Some(format) => format.encode((random % (largest + 1)) as f64),
                None => wrap(if whole_range { random } else { random % 60 }.into(), width),
            }
        };
        bytes.chunks(8).map(element).collect()
    }

    /// The ops that `fill` writes, which gives the terminator.
    pub fn block(&mut self, args: Vec<Value>, fill: impl FnOnce(&mut Self) -> Op) -> Block {
        let (outer, in_scope) = (std::mem::take(&mut self.out.ops), self.tensors.len());
        let end = fill(self);
        self.out.ops.push(end);
        self.tensors.truncate(in_scope);
        Block { args, ops: std::mem::replace(&mut self.out.ops, outer) }
    }

    pub fn finish(mut self) -> Program {
        self.out.ops.push(Op::new(Tt::Return, &[]));
        let args = self.parameters.iter().map(|parameter| parameter.value.clone()).collect();
        let mut function = kernel(Program::ENTRY, Block { args, ops: self.out.ops });
        if self.parameters.iter().any(|parameter| !parameter.attrs.is_empty()) {
            function.attrs.set("arg_attrs", Attr::array(self.parameters.iter().map(|it| Attr::Dict(it.attrs.clone()))));
        }
        let mut module = self.out.module;
        if self.grid != [1; 3] {
            module.attrs.set(GRID, Attr::i64s(&self.grid));
        }
        if self.has_layouts {
            set_threads(&mut module, self.gpu.arch, self.warps);
        } else {
            module.attrs.set(WARPS, Attr::i32(self.warps));
        }
        module.ops.push(function);
        module.remove_dead_ops();
        Program { module, inputs: vec![self.parameters.into_iter().map(|parameter| parameter.input).collect()] }
    }
}
