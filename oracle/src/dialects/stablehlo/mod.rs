//! The meaning of `stablehlo` ops, after the StableHLO specification.
//!
//! Where it leaves the answer to the implementation, a lane is inexact if there is a usual answer, such as an integer
//! that wraps around, and unspecified if there is none, as for a division by zero.

mod complex;
mod control;
mod elementwise;
mod indexing;
mod layout;
mod linear;
mod number;
mod products;
mod quantized;
mod reductions;
mod sort;

use plumbline_ir::dialects::stablehlo::{self, Stablehlo};
use plumbline_ir::{Op, OpKind, Scope, Type, verify_op};

use crate::datum::lane_count;
use crate::machine::Machine;
use crate::stop::{Result, Stop, Verified};
use crate::{Array, Datum, Lane, State};
pub(super) use number::Number;

const BAD_SHAPES: Stop = Stop::Undefined("the operands' shapes do not suit the op");

pub(super) fn eval(m: &mut Machine<'_>, kind: Stablehlo, op: &Op, args: &[Datum]) -> Result<Vec<Datum>> {
    if op.types().any(Type::is_quantized) { quantized::eval(m, kind, op, args) } else { plain(m, kind, op, args) }
}

fn plain(m: &mut Machine<'_>, kind: Stablehlo, op: &Op, args: &[Datum]) -> Result<Vec<Datum>> {
    use Stablehlo::*;
    let many = |m: &mut Machine<'_>, meaning: &dyn Fn(&mut Machine<'_>, &Call<'_>) -> Result<Vec<Array>>| {
        let sized = with_runtime_sizes(op, args)?;
        Ok(meaning(m, &Call::new(sized.as_ref().unwrap_or(op), args)?)?.into_iter().map(Datum::from).collect())
    };
    let one = |m: &mut Machine<'_>, meaning: fn(&mut Machine<'_>, &Call<'_>) -> Result<Array>| {
        many(m, &|m, call| meaning(m, call).map(|result| vec![result]))
    };
    match kind {
        Constant => Ok(vec![Datum::from_attr(op.constant().verified()?)?]),
        Abs | Exp2 | Log2 | Real | Imag | Cbrt | Ceil | Cosine | CountLeadingZeros | Exponential
        | ExponentialMinusOne | Floor | Log | LogPlusOne | Logistic | Negate | Not | Popcnt | RoundNearestAfz
        | RoundNearestEven | Rsqrt | Sign | Sine | Sqrt | Tan | Tanh | IsFinite | ReducePrecision | Convert => {
            elementwise::unary(kind, op, args)
        }
        Add | And | Atan2 | Divide | Maximum | Minimum | Multiply | Or | Power | Remainder | ShiftLeft
        | ShiftRightArithmetic | ShiftRightLogical | Subtract | Xor | Compare | Complex => {
            elementwise::binary(kind, op, args)
        }
        Select | Clamp | Fma => elementwise::ternary(kind, op, args),
        BitcastConvert => Ok(vec![elementwise::bitcast(op, args[0].array()?)?.into()]),
        GetDimensionSize => {
            let size = args[0].dims().get(op.int("dimension").verified()? as usize).verified()?;
            Ok(vec![scalar(Lane::int(*size as i128, 32))])
        }
        Iota | DynamicIota => one(m, |_, call| layout::iota(call)),
        Reshape | DynamicReshape => {
            one(m, |_, call| Ok(Array { dims: call.dims.clone(), lanes: call.args[0].lanes.clone() }))
        }
        BroadcastInDim | DynamicBroadcastInDim | Reverse | Slice | RealDynamicSlice | Broadcast | Transpose => {
            one(m, |_, call| layout::rearrange(call))
        }
        Concatenate => one(m, |_, call| layout::concatenate(call)),
        Pad | DynamicPad => one(m, |_, call| layout::pad(call)),
        DynamicSlice | DynamicUpdateSlice => one(m, |_, call| layout::dynamic_slice(call)),
        Gather | DynamicGather => one(m, |_, call| indexing::gather(call)),
        Scatter => many(m, &indexing::scatter),
        DotGeneral | Dot => one(m, products::dot_general),
        Convolution | DynamicConv => one(m, products::convolution),
        Fft => one(m, linear::fft),
        TriangularSolve => one(m, linear::triangular_solve),
        Map => one(m, reductions::map),
        Reduce => many(m, &reductions::reduce),
        ReduceWindow => many(m, &reductions::reduce_window),
        SelectAndScatter => many(m, &reductions::select_and_scatter),
        Sort => many(m, &sort::sort),
        Case | If => control::branch(m, op, &args[0]),
        While => control::while_loop(m, op, args),
        Composite => {
            m.call(m.symbol(op.attr("decomposition").and_then(|name| name.as_str()).verified()?)?, args.to_vec())
        }
        CustomCall => control::custom_call(op, args),
        OptimizationBarrier => Ok(args.to_vec()),
        Tuple => Ok(vec![Datum::Tuple(args.into())]),
        GetTupleElement => match &args[0] {
            Datum::Tuple(items) => Ok(vec![items.get(op.int("index").verified()? as usize).verified()?.clone()]),
            _ => None.verified(),
        },
        Return | UniformQuantize | UniformDequantize => Err(Stop::unsupported(op.name())),
    }
}

/// The op as the specification would write it with all its sizes known, unless it is so already. It must still be well-typed.
fn with_runtime_sizes(op: &Op, args: &[Datum]) -> Result<Option<Op>> {
    op.types().try_for_each(|ty| Number::of(ty).map(drop))?;
    let is_dynamic = op.kind().and_then(stablehlo::static_kind).is_some();
    let is_short = op.is(Stablehlo::Dot) || op.is(Stablehlo::Broadcast);
    if !is_dynamic && !is_short && op.types().all(|ty| ty.element_count().is_some()) {
        return Ok(None);
    }
    let mut sized = op.clone();
    for (value, arg) in sized.operands.iter_mut().zip(args) {
        value.ty = value.ty.with_dims(&arg.dims().iter().map(|&size| size as i64).collect::<Vec<_>>());
    }
    if is_dynamic {
        let entries = |position: usize| {
            let number = Number::of(&op.operands[position].ty).ok()?;
            args[position].lanes().iter().map(|lane| lane.is_exact().then(|| number.index(*lane))).collect()
        };
        sized =
            stablehlo::static_form(&sized, entries).ok_or(Stop::Unclear("a size is negative or not exactly known"))?;
    }
    if is_short {
        sized = stablehlo::general_form(&sized).verified()?;
    }
    if verify_op(&sized, &Scope::default()).is_empty() { Ok(Some(sized)) } else { Err(BAD_SHAPES) }
}

/// A well-typed op whose operands have static sizes.
struct Call<'a> {
    kind: Stablehlo,
    op: &'a Op,
    args: Vec<&'a Array>,
    /// The results' dimensions.
    dims: Vec<usize>,
}

impl<'a> Call<'a> {
    fn new(op: &'a Op, args: &'a [Datum]) -> Result<Call<'a>> {
        let Some(OpKind::Stablehlo(kind)) = op.kind() else { return None.verified() };
        let dims = stablehlo::result_dims(op).verified()?.into_iter().map(|size| usize::try_from(size).ok());
        let dims = dims.collect::<Option<Vec<_>>>().ok_or_else(|| Stop::unsupported("bounded sizes"))?;
        lane_count(&dims)?;
        Ok(Call { kind, op, args: args.iter().map(Datum::array).collect::<Result<_>>()?, dims })
    }

    fn list(&self, name: &str) -> Result<Vec<i64>> {
        self.op.ints(name).verified()
    }

    fn number(&self, operand: usize) -> Result<Number> {
        Number::of(&self.op.operands[operand].ty)
    }

    fn result(&self) -> Result<Number> {
        Number::of(&self.op.results[0].ty)
    }
}

fn scalar(lane: Lane) -> Datum {
    Array { dims: Vec::new(), lanes: vec![lane] }.into()
}

/// Runs a region on single elements.
fn on_elements(m: &mut Machine<'_>, op: &Op, region: usize, lanes: impl Iterator<Item = Lane>) -> Result<Vec<Lane>> {
    let results = m.unordered(|m| m.run_region(&op.regions[region], lanes.map(scalar).collect()))?;
    results.iter().map(|result| result.lanes().first().copied().verified()).collect()
}

/// The most that can be said of a result that was chosen by these lanes.
fn chosen_by(lanes: &[Lane]) -> State {
    Lane::exact(0).given(lanes).state
}

/// How far apart neighbours along each dimension lie among an array's lanes.
fn strides(dims: &[usize]) -> Vec<usize> {
    (0..dims.len()).map(|dim| dims[dim + 1..].iter().product()).collect()
}

/// Where each index into these dimensions of an array lies among its lanes, in row-major order.
fn offsets(shape: &[usize], dims: impl IntoIterator<Item = i64>) -> Vec<usize> {
    let strides = strides(shape);
    dims.into_iter().fold(vec![0], |outer, dim| {
        let (size, stride) = (shape[dim as usize], strides[dim as usize]);
        outer.iter().flat_map(|start| (0..size).map(move |i| start + i * stride)).collect()
    })
}

/// The dimensions of an array that are not listed.
fn others(shape: &[usize], listed: &[i64]) -> Vec<i64> {
    (0..shape.len() as i64).filter(|dim| !listed.contains(dim)).collect()
}
