//! The shape of each op's result, and what the op demands of its operands' shapes.
//!
//! One computation serves the verifier, where sizes may be [`DYNAMIC`], and the interpreter, where all are known.

use super::Tosa;
use crate::{Attr, DYNAMIC, Op, OpKind, Scope, Type, Value};

macro_rules! shape_rules {
    ($($rule:ident $name:literal $says:literal,)*) => {
        /// An op's declaration lists those that the dialect has for it. The rest are the specification's alone.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum ShapeRule { $($rule,)* }

        impl ShapeRule {
            pub fn name(self) -> &'static str {
                match self { $(ShapeRule::$rule => $name,)* }
            }

            pub fn says(self) -> &'static str {
                match self { $(ShapeRule::$rule => $says,)* }
            }
        }
    };
}

shape_rules! {
    Axis "axis" "`axis` is one of the input's dimensions",
    Bias "bias-size" "the bias has one element, or one for each output channel",
    Broadcast "broadcast" "in each dimension, the operands have one size or size 1",
    ElementCount "element-count" "the new shape holds as many elements as the input, and leaves at most one size open",
    InBounds "in-bounds" "the slice is not empty, and lies inside the input",
    KeptDims "batch-and-channels" "the result has the batch size and channel count that its operands give",
    ListLength "list-length" "each shape operand has an entry, or for padding two, for each dimension of the input",
    NotEmpty "result-not-empty" "the operands give a result with at least one element",
    OtherDims "matching-dims" "the operands agree in the dimensions that they share",
    Padding "padding" "no padding is negative, but for -1, which leaves it open",
    Permutation "permutation" "`perms` lists each dimension of the input once",
    Positive "positive" "sizes, multiples and scales are positive, unless they are left open",
    ResultShape "result-shape" "the result has the shape that the operands and attributes give",
    Room "room" "there are no more indices in a batch than places for them",
    SameRank "same-rank" "the operands have one rank",
    SameShape "same-shape" "the result has the shape of the input",
    Scales "scale-count" "there is a multiplier and a shift for each channel with `per_channel`, and else one",
    WholeSteps "whole-steps" "the output's sizes come from a division without remainder",
    Window "window" "kernels, strides and dilations are positive, and the padding is within its limits",
    WindowLists "window-lists" "window attributes have an entry, or for padding two, for each spatial dimension",
}

use ShapeRule::*;

/// In a shape operand, a size that is left open.
const OPEN: i64 = -1;

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Inference {
    /// The result's dimensions, unless they do not follow.
    pub dims: Option<Vec<i64>>,
    pub broken: Vec<ShapeRule>,
}

/// `operands` holds each tensor's dimensions and each `!tosa.shape`'s values, or `None` where they are not known.
pub fn infer(op: &Op, operands: &[Option<Vec<i64>>]) -> Inference {
    let mut solver = Solver { op, operands, broken: Vec::new() };
    let Some(OpKind::Tosa(kind)) = op.kind() else { return Inference::default() };
    // These two may be the specification's alone, and so must not hide a rule of the dialect.
    let dims = solver.dims(kind);
    let dims = if solver.broken.iter().all(|rule| matches!(rule, KeptDims | OtherDims)) { dims } else { None };
    if let Some(dims) = &dims {
        solver.require(NotEmpty, dims.iter().all(|&dim| dim > 0 || dim == DYNAMIC));
        solver.compare(kind, dims);
    }
    Inference { dims, broken: solver.broken }
}

/// What the types and constants tell of an op.
pub(super) fn infer_statically<'a>(op: &Op, constant: impl Fn(&Value) -> Option<&'a Attr>) -> Inference {
    let known = |value: &Value| match value.ty {
        // A shape of rank 0 may be written with one entry.
        Type::TosaShape(rank) => constant(value)?.as_ints()?.get(..rank as usize).map(<[i64]>::to_vec),
        _ => value.ty.dims().map(<[i64]>::to_vec),
    };
    infer(op, &op.operands.iter().map(known).collect::<Vec<_>>())
}

impl ShapeRule {
    pub(super) fn holds(self, op: &Op, scope: &Scope<'_>) -> Option<bool> {
        // The dialect does no arithmetic on sizes for a result that has no rank.
        if matches!(self, WholeSteps | ElementCount) {
            op.results.first()?.ty.rank()?;
        }
        Some(!infer_statically(op, |value| scope.constant(value)).broken.contains(&self))
    }
}

fn fits(a: i64, b: i64) -> bool {
    a == b || a == DYNAMIC || b == DYNAMIC
}

/// Arithmetic on sizes, wide enough for a sum of a product and some terms.
fn size<const N: usize>(sizes: [i64; N], compute: impl FnOnce([i128; N]) -> i128) -> i64 {
    if sizes.contains(&DYNAMIC) {
        return DYNAMIC;
    }
    compute(sizes.map(i128::from)).clamp(-i128::from(i64::MAX), i64::MAX.into()) as i64
}

fn product(sizes: impl IntoIterator<Item = i64>) -> i64 {
    sizes.into_iter().fold(1, |all, next| size([all, next], |[a, b]| a * b))
}

struct Solver<'a> {
    op: &'a Op,
    operands: &'a [Option<Vec<i64>>],
    broken: Vec<ShapeRule>,
}

impl<'a> Solver<'a> {
    fn require(&mut self, rule: ShapeRule, holds: bool) -> Option<()> {
        if !holds && !self.broken.contains(&rule) {
            self.broken.push(rule);
        }
        holds.then_some(())
    }

    fn operand(&self, position: usize) -> Option<&'a [i64]> {
        self.operands.get(position)?.as_deref()
    }

    /// An operand whose rank the declaration fixes.
    fn ranked(&self, position: usize, rank: usize) -> Option<Vec<i64>> {
        Some(self.operand(position).map_or_else(|| vec![DYNAMIC; rank], <[i64]>::to_vec))
            .filter(|dims| dims.len() == rank)
    }

    fn list(&mut self, position: usize, length: usize) -> Option<&'a [i64]> {
        let list = self.operand(position)?;
        self.require(ListLength, list.len() == length).map(|()| list)
    }

    fn axis(&mut self, rank: usize) -> Option<usize> {
        let axis = usize::try_from(self.op.int("axis")?).unwrap_or(rank);
        self.require(Axis, axis < rank).map(|()| axis)
    }

    /// The size that two operands share.
    fn shared(&mut self, a: i64, b: i64) -> i64 {
        self.require(OtherDims, fits(a, b));
        a.max(b)
    }

    fn dims(&mut self, kind: Tosa) -> Option<Vec<i64>> {
        use Tosa::*;
        match kind {
            Const | ConstShape | ApplyScale | CondIf | WhileLoop | Yield => None,
            Abs | BitwiseNot | Ceil | Clz | Cos | Erf | Exp | Floor | Log | LogicalNot | Reciprocal | Rsqrt
            | Sigmoid | Sin | Tanh | Negate | Clamp | Cast | Table | Identity => self.operand(0).map(<[i64]>::to_vec),
            Add | Sub | IntDiv | Pow | Maximum | Minimum | BitwiseAnd | BitwiseOr | BitwiseXor | LogicalAnd
            | LogicalOr | LogicalXor | LogicalLeftShift | LogicalRightShift | ArithmeticRightShift | Mul | Equal
            | Greater | GreaterEqual => self.broadcast(2),
            Select => self.broadcast(3),
            Rescale => {
                let input = self.operand(0)?;
                let count = if self.op.is_set("per_channel") { input.last().copied().unwrap_or(0) } else { 1 };
                self.require(
                    Scales,
                    count != 0 && fits(self.ranked(1, 1)?[0], count) && fits(self.ranked(2, 1)?[0], count),
                );
                Some(input.to_vec())
            }
            ArgMax | Reverse | ReduceAll | ReduceAny | ReduceMax | ReduceMin | ReduceProduct | ReduceSum => {
                let mut dims = self.operand(0)?.to_vec();
                let axis = self.axis(dims.len())?;
                match kind {
                    ArgMax => _ = dims.remove(axis),
                    Reverse => {}
                    _ => dims[axis] = 1,
                }
                Some(dims)
            }
            AvgPool2d | MaxPool2d => self.pooling(),
            Conv2d | Conv3d | DepthwiseConv2d | TransposeConv2d => self.convolution(kind),
            MatMul => {
                let (a, b) = (self.ranked(0, 3)?, self.ranked(1, 3)?);
                self.shared(a[2], b[1]);
                Some(vec![self.shared(a[0], b[0]), a[1], b[2]])
            }
            Resize => self.resize(),
            Concat => self.concat(),
            Pad => {
                let input = self.operand(0)?;
                let padding = self.list(1, 2 * input.len())?;
                self.require(Padding, padding.iter().all(|&pad| pad >= OPEN))?;
                let padded = |(&dim, pads): (&i64, &[i64])| {
                    if pads.contains(&OPEN) { DYNAMIC } else { size([dim, pads[0], pads[1]], |all| all.iter().sum()) }
                };
                Some(input.iter().zip(padding.chunks_exact(2)).map(padded).collect())
            }
            Reshape => self.reshape(),
            Slice => self.slice(),
            Tile => {
                let input = self.operand(0)?;
                let multiples = self.list(1, input.len())?;
                self.require(Positive, multiples.iter().all(|&times| times > 0 || times == OPEN))?;
                let tiled = |(&dim, &times)| if times == OPEN { DYNAMIC } else { product([dim, times]) };
                Some(input.iter().zip(multiples).map(tiled).collect())
            }
            Transpose => {
                let perms = self.op.ints("perms")?;
                let input = self.ranked(0, perms.len());
                let mut sorted = perms.clone();
                sorted.sort_unstable();
                self.require(Permutation, input.is_some() && sorted.into_iter().eq(0..perms.len() as i64))?;
                input.map(|input| perms.iter().map(|&from| input[from as usize]).collect())
            }
            Gather => {
                let (values, indices) = (self.ranked(0, 3)?, self.ranked(1, 2)?);
                Some(vec![self.shared(values[0], indices[0]), indices[1], values[2]])
            }
            Scatter => {
                let (values, indices, input) = (self.ranked(0, 3)?, self.ranked(1, 2)?, self.ranked(2, 3)?);
                let (batch, count) = (self.shared(indices[0], input[0]), self.shared(indices[1], input[1]));
                self.require(Room, values[1] == DYNAMIC || count <= values[1]);
                Some(vec![self.shared(values[0], batch), values[1], self.shared(values[2], input[2])])
            }
        }
    }

    /// Holds the result's type against the dimensions that it should have.
    fn compare(&mut self, kind: Tosa, dims: &[i64]) {
        let Some(stated) = self.op.results.first().and_then(|result| result.ty.dims()) else { return };
        let def = kind.def();
        let rule = if def.rules.iter().any(|rule| rule.name == SameShape.name()) { SameShape } else { ResultShape };
        let image = kind == Tosa::Resize || def.attr_def("stride").is_some();
        self.require(rule, stated.len() == dims.len());
        for (i, (&stated, &dim)) in stated.iter().zip(dims).enumerate().take_while(|_| stated.len() == dims.len()) {
            self.require(if image && (i == 0 || i + 1 == dims.len()) { KeptDims } else { rule }, fits(stated, dim));
        }
    }

    fn broadcast(&mut self, count: usize) -> Option<Vec<i64>> {
        let ranked: Vec<&[i64]> = (0..count).filter_map(|i| self.operand(i)).collect();
        // MLIR's `Broadcastable` trait leaves unranked operands out of account. `mul` does not have it.
        let is_open = ranked.len() < count && self.op.is(Tosa::Mul);
        let mut dims = vec![if is_open { DYNAMIC } else { 1 }; ranked.first()?.len()];
        for operand in ranked {
            self.require(SameRank, operand.len() == dims.len())?;
            for (dim, &next) in dims.iter_mut().zip(operand).filter(|(_, next)| **next != 1) {
                self.require(Broadcast, *dim == 1 || fits(*dim, next))?;
                *dim = if *dim == 1 { next } else { next.max(*dim) };
            }
        }
        Some(dims)
    }

    fn concat(&mut self) -> Option<Vec<i64>> {
        let ranked: Vec<&[i64]> = self.operands.iter().flatten().map(Vec::as_slice).collect();
        let mut dims = ranked.first()?.to_vec();
        let axis = self.axis(dims.len())?;
        dims[axis] = if ranked.len() == self.operands.len() { 0 } else { DYNAMIC };
        for operand in ranked {
            self.require(SameRank, operand.len() == dims.len())?;
            for (i, (dim, &next)) in dims.iter_mut().zip(operand).enumerate() {
                *dim = if i == axis { size([*dim, next], |[a, b]| a + b) } else { self.shared(*dim, next) };
            }
        }
        Some(dims)
    }

    fn reshape(&mut self) -> Option<Vec<i64>> {
        let shape = self.operand(1)?;
        self.require(Positive, shape.iter().all(|&dim| dim > 0 || dim == OPEN))?;
        let count = self.operand(0).map_or(DYNAMIC, |dims| product(dims.iter().copied()));
        let given = product(shape.iter().copied().filter(|&dim| dim != OPEN));
        let holds = match shape.iter().filter(|&&dim| dim == OPEN).count() {
            0 => fits(count, given),
            open => open == 1 && (count == DYNAMIC || count % given == 0),
        };
        self.require(ElementCount, holds)?;
        Some(shape.iter().map(|&dim| if dim == OPEN { size([count, given], |[a, b]| a / b) } else { dim }).collect())
    }

    fn slice(&mut self) -> Option<Vec<i64>> {
        let input = self.operand(0)?;
        let (starts, sizes) = (self.list(1, input.len())?, self.list(2, input.len())?);
        let mut dims = Vec::new();
        for ((&dim, &start), &length) in input.iter().zip(starts).zip(sizes) {
            let rest = if start == OPEN { DYNAMIC } else { size([dim, start], |[dim, start]| dim - start) };
            let inside = rest == DYNAMIC || rest >= length.max(1);
            self.require(InBounds, start >= OPEN && (length > 0 || length == OPEN) && inside)?;
            dims.push(if length == OPEN { rest } else { length });
        }
        Some(dims)
    }

    /// A window attribute, with `each` entries for each of the spatial dimensions.
    fn window_list(&mut self, name: &str, spatial: usize, each: usize) -> Option<Vec<i64>> {
        let list = self.op.ints(name)?;
        self.require(WindowLists, list.len() == spatial * each).map(|()| list)
    }

    /// How many steps of `stride` fit in `span`, the first place included.
    fn steps(&mut self, span: i64, stride: i64) -> i64 {
        self.require(WholeSteps, span == DYNAMIC || span % stride == 0);
        size([span, stride], |[span, stride]| span / stride + 1)
    }

    fn pooling(&mut self) -> Option<Vec<i64>> {
        let mut dims = self.ranked(0, 4)?;
        let (kernel, stride) = (self.window_list("kernel", 2, 1)?, self.window_list("stride", 2, 1)?);
        let pad = self.window_list("pad", 2, 2)?;
        let padded = pad.iter().enumerate().all(|(i, pad)| (0..kernel[i / 2]).contains(pad));
        self.require(Window, padded && stride.iter().all(|&step| step > 0))?;
        for i in 0..2 {
            let span = size([dims[i + 1], pad[2 * i], pad[2 * i + 1], kernel[i]], |[dim, a, b, k]| dim + a + b - k);
            dims[i + 1] = self.steps(span, stride[i]);
        }
        Some(dims)
    }

    fn convolution(&mut self, kind: Tosa) -> Option<Vec<i64>> {
        let spatial = if kind == Tosa::Conv3d { 3 } else { 2 };
        let (mut dims, weight) = (self.ranked(0, spatial + 2)?, self.ranked(1, spatial + 2)?);
        let (kernel, inputs, outputs) = match kind {
            Tosa::DepthwiseConv2d => (&weight[..2], weight[2], product([weight[2].max(dims[3]), weight[3]])),
            _ => (&weight[1..=spatial], weight[spatial + 1], weight[0]),
        };
        let stride = self.window_list("stride", spatial, 1)?;
        if kind == Tosa::TransposeConv2d {
            let pad = self.window_list("out_pad", 2, 2)?;
            let padded = pad.iter().enumerate().all(|(i, &pad)| kernel[i / 2] == DYNAMIC || pad > -kernel[i / 2]);
            self.require(Window, padded && stride.iter().all(|&step| step > 0))?;
            for i in 0..2 {
                let terms = [dims[i + 1], stride[i], pad[2 * i], pad[2 * i + 1], kernel[i]];
                dims[i + 1] = size(terms, |[dim, step, a, b, k]| (dim - 1) * step + a + b + k);
            }
        } else {
            let (pad, dilation) = (self.window_list("pad", spatial, 2)?, self.window_list("dilation", spatial, 1)?);
            self.require(Window, pad.iter().all(|&pad| pad >= 0) && stride.iter().chain(&dilation).all(|&n| n > 0))?;
            for i in 0..spatial {
                let terms = [dims[i + 1], pad[2 * i], pad[2 * i + 1], kernel[i], dilation[i]];
                dims[i + 1] = self.steps(size(terms, |[dim, a, b, k, gap]| dim - 1 + a + b - (k - 1) * gap), stride[i]);
            }
        }
        // The dialect holds the bias against the channels that the result's type states.
        let stated = self.op.results.first()?.ty.dims().and_then(<[i64]>::last).copied().unwrap_or(DYNAMIC);
        let bias = self.ranked(2, 1)?[0];
        self.require(Bias, bias == 1 || fits(bias, stated));
        if self.broken.is_empty() {
            self.require(KeptDims, bias == 1 || fits(bias, outputs));
        }
        self.shared(dims[spatial + 1], inputs);
        dims[spatial + 1] = outputs;
        Some(dims)
    }

    fn resize(&mut self) -> Option<Vec<i64>> {
        let mut dims = self.ranked(0, 4)?;
        let (scale, offset, border) = (self.list(1, 4)?, self.list(2, 2)?, self.list(3, 2)?);
        self.require(Positive, scale.iter().all(|&factor| factor > 0))?;
        for i in 0..2 {
            let terms = [dims[i + 1], scale[2 * i], offset[i], border[i]];
            let span = size(terms, |[dim, scale, offset, border]| (dim - 1) * scale - offset + border);
            // The dialect lets a dimension of size 1 be broadcast to any size.
            dims[i + 1] = match self.op.results.first()?.ty.dims().and_then(|stated| stated.get(i + 1)) {
                Some(&stated) if dims[i + 1] == 1 && stated != DYNAMIC => stated,
                _ => self.steps(span, scale[2 * i + 1]),
            };
        }
        Some(dims)
    }
}
