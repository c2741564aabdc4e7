//! The meaning of `tosa` ops, after version 1.0 of the TOSA specification.
//!
//! What the specification REQUIREs is undefined when it does not hold. Where the dialect allows a type that the
//! specification gives no arithmetic, such as `i1` in `tosa.add`, the result is unspecified.

mod elementwise;
mod layout;
mod number;
mod quantized;
mod window;

use plumbline_ir::dialects::tosa::{self, Tosa};
use plumbline_ir::{Op, OpKind, Type, Value};

use crate::datum::lane_count;
use crate::machine::Machine;
use crate::stop::{Result, Stop, Verified};
use crate::{Array, Datum, Lane};
use number::Number;

/// The ops that are verified but never run.
pub(super) const WITHOUT_MEANING: &[OpKind] = &[];

pub(super) fn eval(m: &mut Machine<'_>, kind: Tosa, op: &Op, args: &[Datum]) -> Result<Vec<Datum>> {
    use Tosa::*;
    let shaped = |m: &mut Machine<'_>, meaning: fn(&mut Machine<'_>, &Call<'_>) -> Result<Array>| {
        meaning(m, &Call::new(kind, op, args)?).map(|result| vec![result.into()])
    };
    match kind {
        Const | ConstShape => Ok(vec![Datum::from_attr(op.constant().verified()?)?]),
        CondIf => enter(m, op, usize::from(!condition(&args[0])?), args[1..].to_vec()),
        WhileLoop => {
            let (mut carried, mut cycles) = (args.to_vec(), crate::cycle::CycleFinder::default());
            while condition(enter(m, op, 0, carried.clone())?.first().verified()?)? {
                carried = enter(m, op, 1, carried)?;
                cycles.visit(m.world, 0, &carried)?;
            }
            Ok(carried)
        }
        Yield => Err(Stop::unsupported(op.name())),
        ApplyScale => Ok(vec![quantized::apply_scale(op, args)?]),
        Abs | BitwiseNot | Ceil | Clz | Cos | Erf | Exp | Floor | Log | LogicalNot | Reciprocal | Rsqrt | Sigmoid
        | Sin | Tanh | Negate | Clamp | Cast => shaped(m, |_, call| elementwise::unary(call)),
        Add | Sub | Mul | IntDiv | Pow | Maximum | Minimum | BitwiseAnd | BitwiseOr | BitwiseXor | LogicalAnd
        | LogicalOr | LogicalXor | LogicalLeftShift | LogicalRightShift | ArithmeticRightShift | Equal | Greater
        | GreaterEqual => shaped(m, |_, call| elementwise::binary(call)),
        Select => shaped(m, |_, call| {
            let float = call.op.results[0].ty.float();
            call.broadcast(|[test, yes, no]| Ok(Lane::select(test, yes, no, float)))
        }),
        Table => shaped(m, |_, call| quantized::table(call)),
        Rescale => shaped(m, |_, call| quantized::rescale(call)),
        ArgMax | ReduceAll | ReduceAny | ReduceMax | ReduceMin | ReduceProduct | ReduceSum => shaped(m, window::reduce),
        AvgPool2d | MaxPool2d => shaped(m, window::pool),
        Conv2d | Conv3d | DepthwiseConv2d | TransposeConv2d => shaped(m, window::convolve),
        MatMul => shaped(m, window::matmul),
        Resize => shaped(m, |_, call| window::resize(call)),
        Identity | Reshape => {
            shaped(m, |_, call| Ok(Array { dims: call.dims.clone(), lanes: call.args[0].lanes.clone() }))
        }
        Concat => shaped(m, |_, call| layout::concat(call)),
        Pad | Reverse | Slice | Tile | Transpose => shaped(m, |_, call| layout::rearrange(call)),
        Gather => shaped(m, |_, call| layout::gather(call)),
        Scatter => shaped(m, |_, call| layout::scatter(call)),
    }
}

const BAD_SHAPES: Stop = Stop::Undefined("the operands' shapes do not suit the op");

fn condition(tensor: &Datum) -> Result<bool> {
    match *tensor.lanes() {
        [lane] => Datum::from(lane).condition(),
        _ => Err(BAD_SHAPES),
    }
}

/// A region's arguments may state sizes that the values passed in leave open.
fn enter(m: &mut Machine<'_>, op: &Op, region: usize, args: Vec<Datum>) -> Result<Vec<Datum>> {
    let fits = op.block(region).verified()?.args.iter().zip(&args).all(|(value, arg)| arg.fits(&value.ty));
    if fits { m.run_region(&op.regions[region], args) } else { Err(BAD_SHAPES) }
}

/// An op with one result, on operands whose run-time shapes suit it.
struct Call<'a> {
    kind: Tosa,
    op: &'a Op,
    args: Vec<&'a Array>,
    /// The result's dimensions.
    dims: Vec<usize>,
}

impl<'a> Call<'a> {
    fn new(kind: Tosa, op: &'a Op, args: &'a [Datum]) -> Result<Call<'a>> {
        let mut call = Call { kind, op, args: args.iter().map(Datum::array).collect::<Result<_>>()?, dims: Vec::new() };
        if call.args.iter().any(|arg| arg.lanes.is_empty()) && kind != Tosa::Reshape {
            return Err(BAD_SHAPES);
        }
        let holds_minus_8 =
            |(arg, value): (&&Array, &Value)| *value.ty.elem() == Type::int(4) && arg.lanes.contains(&Lane::exact(8));
        if call.args.iter().zip(&op.operands).any(holds_minus_8) {
            return Err(Stop::Unclear("the specification's 4-bit integers end at -7"));
        }
        let known = |(i, value): (usize, &Value)| match value.ty {
            Type::TosaShape(rank) => Some(call.list(i).into_iter().take(rank as usize).collect()),
            _ => Some(call.args[i].dims.iter().map(|&dim| dim as i64).collect()),
        };
        let inference = tosa::infer(op, &op.operands.iter().enumerate().map(known).collect::<Vec<_>>());
        // An unranked operand has escaped the verifier's test of its rank.
        let ranks_fit = op.def().verified()?.operands.iter().all(|group| {
            let actual = |i: usize| op.operands[i].ty.with_dims(&known((i, &op.operands[i])).unwrap_or_default());
            op.range(group.name).all(|i| {
                op.operands[i].ty.rank().is_some() || group.typing.set().is_some_and(|set| set.contains(&actual(i)))
            })
        });
        if !ranks_fit || !inference.broken.is_empty() {
            return Err(BAD_SHAPES);
        }
        let dims = inference.dims.ok_or(BAD_SHAPES)?;
        let dims: Option<_> = dims.into_iter().map(|dim| usize::try_from(dim).ok()).collect();
        call.dims = dims.ok_or(Stop::Unclear("a shape operand leaves a size open"))?;
        lane_count(&call.dims)?;
        Ok(call)
    }

    /// The entries of a shape operand.
    fn list(&self, position: usize) -> Vec<i64> {
        self.args[position].lanes.iter().map(|lane| lane.bits as i64).collect()
    }

    fn number(&self, position: usize) -> Result<Number> {
        Number::of(&self.op.operands[position].ty)
    }

    fn result(&self) -> Result<Number> {
        Number::of(&self.op.results[0].ty)
    }

    fn axis(&self) -> Result<usize> {
        Ok(self.op.int("axis").verified()? as usize)
    }

    fn ignores_nan(&self) -> bool {
        self.op.keyword("nan_mode") == Some("IGNORE")
    }

    /// The zero point at `position`. Only an 8-bit one can be other than 0.
    fn zero_point(&self, position: usize) -> Result<i128> {
        let bits = self.args[position].lanes[0].decided("a zero point")?;
        match self.number(position)? {
            Number::Int(int) if int.width == 8 || bits == 0 => Ok(int.value(bits)),
            Number::Float(format) if format.decode(bits) == 0.0 => Ok(0),
            _ => Err(Stop::Undefined("a zero point is not 0")),
        }
    }

    /// Applies `lane` to the first `N` operands, each repeated along its dimensions of size 1.
    fn broadcast<const N: usize>(&self, lane: impl Fn([Lane; N]) -> Result<Lane>) -> Result<Array> {
        let args: &[&Array; N] = self.args.first_chunk().verified()?;
        Array::from_fn(&self.dims, |index| {
            lane(args.map(|arg| arg.lanes[index.iter().zip(&arg.dims).fold(0, |at, (i, dim)| at * dim + i % dim)]))
        })
    }

    fn no_meaning(&self) -> Stop {
        Stop::unsupported(format_args!("{} on {}", self.op.name(), self.op.operands[0].ty.elem()))
    }
}
