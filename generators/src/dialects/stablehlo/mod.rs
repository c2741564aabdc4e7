//! Generates `stablehlo` ops.

mod control;
mod elementwise;
mod indexing;
mod layout;
mod maker;
mod products;
mod reductions;

use plumbline_ir::OpKind;
use plumbline_ir::dialects::stablehlo::Stablehlo::{self, *};
use plumbline_ir::dialects::stablehlo::static_kind;

use super::Recipe;
use crate::builder::Builder;
use crate::constants::Numbers;
use crate::draw::Draw;
use crate::generator::Result;
use maker::Maker;

pub(super) fn recipe(op: Stablehlo) -> Recipe {
    let weight = match op {
        CustomCall | Dot | Broadcast | Fft | TriangularSolve | UniformQuantize | UniformDequantize => {
            return Recipe::Never;
        }
        Return => return Recipe::PartOf(If.into()),
        GetTupleElement => return Recipe::PartOf(Tuple.into()),
        Exp2 | Log2 | Fma | Real | Imag | Atan2 | Cbrt | Cosine | Exponential | ExponentialMinusOne | Log
        | LogPlusOne | Logistic | Rsqrt | Sine | Tan | Tanh | Complex | Constant | GetDimensionSize
        | OptimizationBarrier => 2,
        DynamicBroadcastInDim
        | DynamicConv
        | DynamicGather
        | DynamicIota
        | DynamicPad
        | DynamicReshape
        | RealDynamicSlice
        | Composite
        | Ceil
        | Floor
        | RoundNearestAfz
        | RoundNearestEven
        | Sqrt
        | IsFinite
        | ReducePrecision
        | Popcnt
        | CountLeadingZeros
        | Tuple
        | Map => 4,
        Convert | Compare | Select | BroadcastInDim | Reshape | Transpose | Slice | Reduce | DotGeneral => 25,
        Add | Multiply | Concatenate | Pad | Iota | Gather | Scatter | While | ReduceWindow | Convolution => 16,
        _ => 10,
    };
    Recipe::Built(weight, build)
}

/// Ops that a rewrite of `op` looks for in front of it.
fn leaders(op: Stablehlo) -> &'static [Stablehlo] {
    match op {
        Slice | DynamicSlice => &[Concatenate, Pad, Reverse, BroadcastInDim, Iota, Reshape],
        Select => &[Compare, Not],
        Compare => &[Iota, Convert, Maximum, Abs],
        Reduce | ReduceWindow => &[Pad, Transpose, Reshape, BroadcastInDim, Concatenate, Multiply, Convert],
        DotGeneral | Convolution => &[Transpose, Pad, Concatenate, BroadcastInDim, Convert, Reverse],
        Transpose | Reshape | BroadcastInDim | Reverse | Pad | Gather => &[Transpose, Reshape, BroadcastInDim, Iota],
        _ => &[BroadcastInDim, Convert],
    }
}

fn build(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let OpKind::Stablehlo(asked) = kind else { return Err(crate::NoCandidate) };
    let twin = static_kind(kind);
    let kind = twin.unwrap_or(asked);
    if let Some(&leader) = b.any_of(leaders(kind))
        && b.chance(15)
    {
        _ = b.build(leader);
    }
    let numbers = b.profile.numbers;
    // Boundary values often overflow, and then little can be judged.
    let mut make = |numbers| b.attempt(|b| Maker { b, kind, as_dynamic: twin.is_some(), numbers }.make());
    make(numbers).or_else(|_| make(Numbers::Small))
}

impl Maker<'_, '_, '_> {
    fn make(&mut self) -> Result<()> {
        match self.kind {
            Constant => self.lone_constant(),
            Abs | Exp2 | Log2 | Real | Imag | Cbrt | Ceil | Cosine | CountLeadingZeros | Exponential
            | ExponentialMinusOne | Floor | Log | LogPlusOne | Logistic | Negate | Not | Popcnt | RoundNearestAfz
            | RoundNearestEven | Rsqrt | Sign | Sine | Sqrt | Tan | Tanh | IsFinite | ReducePrecision | Convert => {
                self.unary()
            }
            Add | And | Atan2 | Divide | Maximum | Minimum | Multiply | Or | Power | Remainder | ShiftLeft
            | ShiftRightArithmetic | ShiftRightLogical | Subtract | Xor | Compare | Complex => self.binary(),
            Select | Clamp | Fma => self.ternary(),
            BitcastConvert => self.bitcast(),
            Iota | DynamicIota => self.iota(),
            BroadcastInDim | DynamicBroadcastInDim => self.broadcast(),
            Reshape | DynamicReshape => self.reshape(),
            Concatenate | GetDimensionSize | Reverse | Transpose => self.along_dims(),
            Pad | DynamicPad => self.pad(),
            Slice | RealDynamicSlice => self.slice(),
            DynamicSlice | DynamicUpdateSlice => self.dynamic_slice(),
            Gather | DynamicGather => self.gather(),
            Scatter => self.scatter(),
            DotGeneral => self.dot_general(),
            Convolution | DynamicConv => self.convolution(),
            Map => self.map(),
            Reduce | ReduceWindow => self.reduce(),
            SelectAndScatter => self.select_and_scatter(),
            Sort => self.sort(),
            Case | If | Return => self.branches(),
            While => self.while_loop(),
            Composite => self.composite(),
            OptimizationBarrier => self.barrier(),
            Tuple | GetTupleElement => self.tuple(),
            CustomCall | Dot | Broadcast | Fft | TriangularSolve | UniformQuantize | UniformDequantize => {
                Err(crate::NoCandidate)
            }
        }
        .map(drop)
    }
}
