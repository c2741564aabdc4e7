//! The meaning of `vector` ops.

mod access;
mod lanes;
mod nested;
mod print;
mod reduce;

pub(crate) use nested::on_memref_of_vectors;
use plumbline_ir::dialects::vector::Vector;
use plumbline_ir::{Op, OpKind};

use super::Prepared;
use super::arith::on_floats;
use crate::datum::{indices, mixed, resolve_dims};
use crate::machine::Machine;
use crate::scalar::float;
use crate::stop::{Result, Stop, Verified, ensure};
use crate::{Array, Datum, Lane};

/// What a `vector.mask` around an op supplies.
#[derive(Clone, Copy, Default)]
struct Masking<'a> {
    mask: Option<&'a [bool]>,
    passthru: Option<&'a [Lane]>,
}

impl Masking<'_> {
    fn allows(&self, position: usize) -> bool {
        self.mask.is_none_or(|mask| mask.get(position) == Some(&true))
    }
}

pub(super) fn eval(m: &mut Machine<'_>, kind: Vector, op: &Op, args: &[Datum]) -> Result<Vec<Datum>> {
    eval_masked(m, kind, op, args, Masking::default())
}

pub(super) fn prepare(kind: Vector, op: &Op) -> Option<Prepared> {
    match kind {
        Vector::TransferWrite if !op.results.is_empty() => {
            Some(Prepared::Update(op.range("base").start, |op, args| {
                access::writes(Vector::TransferWrite, op, args, Masking::default(), false)
            }))
        }
        _ => None,
    }
}

fn eval_masked(m: &mut Machine<'_>, kind: Vector, op: &Op, args: &[Datum], masking: Masking<'_>) -> Result<Vec<Datum>> {
    use Vector::*;
    let list = |name| op.ints(name).verified();
    let position = |first: usize| mixed(&list("static_position")?, &args[first..]);
    // The old ops take a position of any width, and do not say whether it has a sign.
    let old_position = |at: usize| -> Result<Vec<i64>> {
        let Some(position) = args.get(at) else { return Ok(Vec::new()) };
        match plumbline_ir::int::signed(position.lane()?.decided("an index")?, super::arith::width(&op.operands[at..])?)
        {
            ..0 => Err(Stop::Unclear("a position has its sign bit set")),
            position => Ok(vec![i64::try_from(position).unwrap_or(i64::MAX)]),
        }
    };
    let lanes = match kind {
        Broadcast | Splat => lanes::broadcast(&args[0], &result_dims(op)?)?,
        Extract => lanes::extract(&args[0], &position(1)?)?,
        ExtractElement => lanes::extract(&args[0], &old_position(1)?)?,
        Insert => lanes::insert(&args[0], &args[1], &position(2)?)?,
        InsertElement => lanes::insert(&args[0], &args[1], &old_position(2)?)?,
        FromElements => args.iter().map(Datum::lane).collect::<Result<_>>()?,
        ToElements => return Ok(args[0].lanes().iter().map(|&lane| lane.into()).collect()),
        Shuffle => lanes::shuffle(&args[0], &args[1], &list("mask")?, &result_dims(op)?)?,
        Interleave => args[0].lanes().iter().zip(args[1].lanes()).flat_map(|(&a, &b)| [a, b]).collect(),
        Deinterleave => {
            let half = |first| result(op, args[0].lanes().iter().skip(first).step_by(2).copied().collect());
            return Ok(vec![half(0)?, half(1)?]);
        }
        ShapeCast => args[0].lanes().to_vec(),
        BitCast => lanes::bitcast(op, args[0].lanes(), &result_dims(op)?)?,
        Transpose => lanes::transpose(&args[0], &list("permutation")?, &result_dims(op)?)?,
        ExtractStridedSlice => {
            let positions = lanes::window(args[0].dims(), &list("offsets")?, &result_dims(op)?)?;
            lanes::pick(args[0].lanes(), positions)?
        }
        InsertStridedSlice => {
            let mut lanes = args[1].lanes().to_vec();
            let positions = lanes::window(args[1].dims(), &list("offsets")?, args[0].dims())?;
            for (position, &lane) in positions.into_iter().zip(args[0].lanes()) {
                *lanes.get_mut(position).verified()? = lane;
            }
            lanes
        }
        Step => {
            let mask = plumbline_ir::int::mask(super::arith::width(&op.results)?);
            Array::from_fn(&result_dims(op)?, |index| Ok(Lane::exact(index[0] as u128 & mask)))?.lanes
        }
        ConstantMask => lanes::leading_corner(&list("mask_dim_sizes")?, &result_dims(op)?)?,
        CreateMask => lanes::leading_corner(&indices(args)?, &result_dims(op)?)?,
        Mask => return mask(m, op, args),
        Reduction | MultiReduction => reduce::reduce(m, op, args, masking)?,
        Scan => return reduce::scan(m, op, args),
        Contract | OuterProduct => reduce::contract(m, op, args, masking)?,
        Fma => return Ok(vec![on_floats(op, args, |format, lanes| Ok(float::multiply_add(format, lanes)))?]),
        Load | MaskedLoad | ExpandLoad | Gather | TransferRead => access::read(m, kind, op, args, masking)?,
        Store | MaskedStore | CompressStore | Scatter | TransferWrite => {
            return access::write(m, kind, op, args, masking);
        }
        // Between memrefs of scalars it changes nothing.
        TypeCast => return Ok(args.to_vec()),
        Print => return print::print(m, op, args).map(|()| Vec::new()),
        // A run sees these on fixed vectors, and no `vscale`.
        ScalableExtract => {
            let part = subvector(op, &args[0], result_dims(op)?.iter().product())?;
            args[0].lanes()[part].to_vec()
        }
        ScalableInsert => {
            let mut lanes = args[1].lanes().to_vec();
            lanes[subvector(op, &args[1], args[0].lanes().len())?].copy_from_slice(args[0].lanes());
            lanes
        }
        Yield | VScale => return Err(Stop::unsupported(op.name())),
    };
    Ok(vec![result(op, lanes)?])
}

fn subvector(op: &Op, whole: &Datum, length: usize) -> Result<std::ops::Range<usize>> {
    let start = usize::try_from(op.int("pos").verified()?).unwrap_or(usize::MAX);
    let end = start.checked_add(length).filter(|&end| end <= whole.lanes().len());
    Ok(start..end.ok_or(Stop::Unclear("a part of a scalable vector lies past its end"))?)
}

fn result_dims(op: &Op) -> Result<Vec<usize>> {
    resolve_dims(&op.results.first().verified()?.ty, &[])
}

/// The first result, from its lanes.
fn result(op: &Op, lanes: Vec<Lane>) -> Result<Datum> {
    let ty = &op.results.first().verified()?.ty;
    ensure(ty.element_count() == Some(lanes.len()))?;
    Ok(if ty.is_vector() { Array { dims: result_dims(op)?, lanes }.into() } else { lanes[0].into() })
}

fn decided(mask: &Datum) -> Result<Vec<bool>> {
    mask.lanes().iter().map(|lane| Ok(lane.decided("a mask")? != 0)).collect()
}

fn mask(m: &mut Machine<'_>, op: &Op, args: &[Datum]) -> Result<Vec<Datum>> {
    let inner = op.block(0).and_then(|block| block.ops.first()).verified()?;
    let Some(OpKind::Vector(kind)) = inner.kind() else { return Err(Stop::unsupported(inner.name())) };
    crate::machine::check_understood(inner)?;
    let operands = m.values(&inner.operands)?;
    match (kind, args, operands.as_slice()) {
        (Vector::Yield, [_], _) => Ok(operands),
        (Vector::Yield, [mask, passthru], [value])
            if mask.dims() == value.dims() && value.dims() == passthru.dims() =>
        {
            Ok(vec![super::arith::select(
                &[mask.clone(), value.clone(), passthru.clone()],
                op.results.first().and_then(|result| result.ty.float()),
            )?])
        }
        _ if inner.types().any(|ty| ty.is_scalable() || !ty.elem().is_scalar() || ty.width() > Some(128)) => {
            Err(Stop::unsupported("the types of a masked op"))
        }
        _ => {
            let masking = Masking { mask: Some(&decided(&args[0])?), passthru: args.get(1).map(Datum::lanes) };
            eval_masked(m, kind, inner, &operands, masking)
        }
    }
}
