//! Generates `tosa` ops.
//!
//! Half of the profiles keep to the specification. The others also use what only the dialect allows: more element
//! types, booleans among them, and operands that the specification wants constant.

mod control;
mod elementwise;
mod layout;
mod maker;
mod window;

use plumbline_ir::OpKind;
use plumbline_ir::dialects::tosa::Tosa::{self, *};

use super::Recipe;
use crate::builder::Builder;
use crate::constants::Numbers;
use crate::draw::Draw;
use crate::generator::Result;
use maker::Maker;

pub(super) fn recipe(op: Tosa) -> Recipe {
    let weight = match op {
        ConstShape => return Recipe::PartOf(Reshape.into()),
        Yield => return Recipe::PartOf(CondIf.into()),
        Ceil | Cos | Erf | Exp | Floor | Log | Rsqrt | Sigmoid | Sin | Tanh | Pow | Const | Identity | ApplyScale => 3,
        BitwiseNot | BitwiseAnd | BitwiseOr | BitwiseXor | LogicalNot | LogicalAnd | LogicalOr | LogicalXor | Clz => 4,
        Cast | Clamp | Mul | Transpose | Reshape | Slice | Rescale => 25,
        Add | Concat | Pad | Select | Resize => 15,
        _ => 10,
    };
    Recipe::Built(weight, build)
}

/// Ops that a rewrite of `op` looks for in front of it.
fn leaders(op: Tosa) -> &'static [Tosa] {
    match op {
        Slice => &[Concat, Pad],
        Select => &[LogicalNot, Greater, GreaterEqual],
        Exp => &[Log],
        Log => &[Exp],
        Transpose => &[Transpose, Reshape],
        Cast | Clamp | Concat | Reshape | Negate => &[Transpose, Cast, Clamp],
        _ => &[],
    }
}

fn build(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let OpKind::Tosa(kind) = kind else { return Err(crate::NoCandidate) };
    if let Some(&leader) = b.any_of(leaders(kind))
        && b.chance(20)
    {
        _ = b.build(leader);
    }
    let wide = b.profile.flag_percent > 0 && b.chance(45);
    let numbers = b.profile.numbers;
    // Boundary values often overflow, which is undefined here.
    let mut make = |numbers| b.attempt(|b| Maker { b, kind, wide, numbers }.make());
    make(numbers).or_else(|_| make(Numbers::Small))
}

impl Maker<'_, '_, '_> {
    fn make(&mut self) -> Result<()> {
        match self.kind {
            Const => self.lone_constant(),
            Abs | BitwiseNot | Ceil | Clz | Cos | Erf | Exp | Floor | Log | LogicalNot | Reciprocal | Rsqrt
            | Sigmoid | Sin | Tanh | Negate | Clamp | Cast | Identity => self.unary(),
            Add | Sub | Mul | IntDiv | Pow | Maximum | Minimum | BitwiseAnd | BitwiseOr | BitwiseXor | LogicalAnd
            | LogicalOr | LogicalXor | LogicalLeftShift | LogicalRightShift | ArithmeticRightShift | Equal
            | Greater | GreaterEqual | Select => self.broadcasting(),
            Table => self.table(),
            Rescale => self.rescale(),
            ApplyScale => self.apply_scale(),
            ArgMax | ReduceAll | ReduceAny | ReduceMax | ReduceMin | ReduceProduct | ReduceSum | Reverse | Concat => {
                self.along_axis()
            }
            Pad | Slice | Tile => self.resized(),
            Reshape => self.reshape(),
            Transpose => self.transpose(),
            Gather | Scatter => self.indexed(),
            AvgPool2d | MaxPool2d => self.pool(),
            Conv2d | Conv3d | DepthwiseConv2d | TransposeConv2d => self.convolution(),
            MatMul => self.matmul(),
            Resize => self.resize(),
            CondIf | Yield => self.conditional(),
            WhileLoop => self.while_loop(),
            ConstShape => self.reshape(),
        }
        .map(drop)
    }
}
