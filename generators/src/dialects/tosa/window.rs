//! Pooling, convolutions, matmul and resize.

use plumbline_ir::dialects::tosa::Tosa::*;
use plumbline_ir::{Attr, Op, Type, Value};

use super::maker::{Input, Maker};
use crate::draw::Draw;
use crate::generator::Result;

/// How a window moves along one dimension.
#[derive(Clone, Copy)]
struct Window {
    kernel: i64,
    stride: i64,
    dilation: i64,
    pad: [i64; 2],
}

const POINT: Window = Window { kernel: 1, stride: 1, dilation: 1, pad: [0, 0] };

fn list(windows: &[Window], field: fn(&Window) -> i64) -> Attr {
    Attr::i64s(&windows.iter().map(field).collect::<Vec<_>>())
}

fn padding(windows: &[Window]) -> Attr {
    Attr::i64s(&windows.iter().flat_map(|window| window.pad).collect::<Vec<_>>())
}

impl Maker<'_, '_, '_> {
    /// An image, at times padded by an op of its own, which rewrites merge into the window. Also a window for each of
    /// its spatial dimensions.
    fn image(&mut self, rank: i64) -> Result<(Input, Vec<Window>)> {
        let mut input = self.input(rank..=rank)?;
        if self.b.chance(15) {
            let spatial = |i: i64| (2..2 * rank - 2).contains(&i);
            let pads: Vec<i64> = (0..2 * rank).map(|i| self.b.within(0..=i64::from(spatial(i)))).collect();
            let operands = [input.value, self.shape(&pads)?, self.filler(&input.elem)?];
            input.value = self.finish(Op::new(Pad, &operands), &input.elem)?;
            input.sizes = self.b.sizes(&input.value);
        }
        let (pointwise, unit_stride) = (self.b.chance(20), self.b.chance(40));
        let windows = input.sizes[1..rank as usize - 1]
            .iter()
            .map(|&size| (0..8).find_map(|_| self.window(size, pointwise, unit_stride)));
        let windows = windows.map(|window| window.unwrap_or(POINT)).collect();
        Ok((input, windows))
    }

    fn window(&mut self, size: i64, pointwise: bool, unit_stride: bool) -> Option<Window> {
        let pools = matches!(self.kind, AvgPool2d | MaxPool2d);
        let kernel = if pointwise { 1 } else { self.b.within(1..=3) };
        let stride = if unit_stride { 1 } else { self.b.within(1..=3) };
        let dilation = if pools { 1 } else { self.b.one_of([1, 1, 2]) };
        let pads = if self.kind == TransposeConv2d { 1 - kernel..=2 } else { 0..=if pools { kernel - 1 } else { 2 } };
        let pad = [(); 2].map(|()| if self.b.chance(50) { self.b.within(pads.clone()) } else { 0 });
        let fits = match size - 1 + pad[0] + pad[1] - (kernel - 1) * dilation {
            _ if self.kind == TransposeConv2d => (size - 1) * stride + pad[0] + pad[1] + kernel > 0,
            span => span >= 0 && span % stride == 0,
        };
        fits.then_some(Window { kernel, stride, dilation, pad })
    }

    fn accumulator(&mut self, input: &Input) -> Attr {
        Attr::Type(match input.elem.float() {
            Some(_) if input.elem == Type::F16 && self.b.chance(50) => Type::F16,
            Some(_) => Type::F32,
            None if self.kind == AvgPool2d => Type::I32,
            None => input.result.clone(),
        })
    }

    pub fn pool(&mut self) -> Result<Value> {
        let (input, windows) = self.image(4)?;
        let mut op = Op::new(self.kind, std::slice::from_ref(&input.value))
            .with_attr("kernel", list(&windows, |window| window.kernel))
            .with_attr("stride", list(&windows, |window| window.stride))
            .with_attr("pad", padding(&windows));
        if self.kind == AvgPool2d {
            op.operands.extend([self.zero_point(&input.elem)?, self.zero_point(&input.elem)?]);
            op.attrs.set("acc_type", self.accumulator(&input));
        }
        self.finish(op, &input.result)
    }

    pub fn convolution(&mut self) -> Result<Value> {
        let (input, windows) = self.image(if self.kind == Conv3d { 5 } else { 4 })?;
        let kernel: Vec<i64> = windows.iter().map(|window| window.kernel).collect();
        let (channels, filters) = (input.sizes[windows.len() + 1], self.b.within(1..=3));
        let (sizes, outputs) = match self.kind {
            DepthwiseConv2d => ([&kernel[..], &[channels, filters]].concat(), channels * filters),
            _ => ([&[filters], &kernel[..], &[channels]].concat(), filters),
        };
        let weight = match input.elem.float() {
            Some(_) => input.elem.clone(),
            None if input.elem == Type::I8 && self.b.chance(10) => Type::int(4),
            None => Type::I8,
        };
        let biases = self.b.one_of([outputs, outputs, 1]);
        let operands = [
            input.value.clone(),
            self.operand(&weight, &sizes)?,
            self.operand(&input.result, &[biases])?,
            self.zero_point(&input.elem)?,
            self.zero_point(&weight)?,
        ];
        let op = Op::new(self.kind, &operands)
            .with_attr("stride", list(&windows, |window| window.stride))
            .with_attr("acc_type", self.accumulator(&input));
        let op = match self.kind {
            TransposeConv2d => op.with_attr("out_pad", padding(&windows)),
            _ => op.with_attr("pad", padding(&windows)).with_attr("dilation", list(&windows, |window| window.dilation)),
        };
        self.finish(op, &input.result)
    }

    pub fn matmul(&mut self) -> Result<Value> {
        let Input { value, sizes, elem, result } = self.input(3..=3)?;
        let columns = self.b.within(1..=3);
        let operands = [
            value,
            self.operand(&elem, &[sizes[0], sizes[2], columns])?,
            self.zero_point(&elem)?,
            self.zero_point(&elem)?,
        ];
        self.finish(Op::new(MatMul, &operands), &result)
    }

    pub fn resize(&mut self) -> Result<Value> {
        let Input { value, sizes, elem, result } = self.input(4..=4)?;
        let (mut scale, mut offset, mut border) = (Vec::new(), Vec::new(), Vec::new());
        for size in &sizes[1..3] {
            let (up, down) = (self.b.within(1..=4), self.b.within(1..=3));
            let start = if self.b.chance(50) { self.b.within(-up..=up) } else { 0 };
            let span = (size - 1) * up - start;
            let ends: Vec<i64> =
                (-up.max(down)..up).filter(|end| span + end >= 0 && (span + end) % down == 0).collect();
            let end = self.b.any_of(&ends);
            let chosen = self.b.sometimes(80, end);
            let [up, down, start, end] = chosen.map_or([up, up, 0, 0], |&end| [up, down, start, end]);
            scale.extend([up, down]);
            offset.push(start);
            border.push(end);
        }
        let bilinear = if elem.float().is_some() { self.b.chance(50) } else { elem != result };
        let operands = [value, self.shape(&scale)?, self.shape(&offset)?, self.shape(&border)?];
        self.finish(
            Op::new(Resize, &operands).with_keyword("mode", if bilinear { "BILINEAR" } else { "NEAREST_NEIGHBOR" }),
            &result,
        )
    }
}
