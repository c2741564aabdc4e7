//! The meaning of `tensor` ops.

use std::ops::Range;

use plumbline_ir::dialects::tensor::shapes::{SLICE_LISTS, Slice, collapsed_dims, kept_dims, regrouped};
use plumbline_ir::dialects::tensor::{PADDING, Tensor, addressed_dims, gathered_dims};
use plumbline_ir::{Op, OpKind, Type, int};
use rustc_hash::FxHashSet;

use super::Prepared;
use crate::datum::{OUT_OF_BOUNDS, for_each_index, indices, lane_count, lanewise, mixed, resolve_dims};
use crate::machine::Machine;
use crate::scalar::float;
use crate::stop::{Result, Stop, Verified, ensure};
use crate::{Array, Datum, Lane, MemRef};

/// The ops that are verified but never run.
pub(super) const WITHOUT_MEANING: &[OpKind] = &[];

pub(super) const SIZES_DIFFER: Stop = Stop::Undefined("the operands' sizes differ at run time");

pub(super) fn eval(m: &mut Machine<'_>, kind: Tensor, op: &Op, args: &[Datum]) -> Result<Vec<Datum>> {
    if let Some(ty) = op.types().find(|ty| ty.is_tensor() && !ty.has_numbers()) {
        return Err(Stop::unsupported(ty));
    }
    let result = || op.results.first().map(|result| &result.ty).verified();
    let datum: Datum = match kind {
        Tensor::Empty => Array::filled(&resolve_dims(result()?, args)?, Lane::UNINITIALISED)?.into(),
        Tensor::Splat => Array::filled(&resolve_dims(result()?, &args[1..])?, args[0].lane()?)?.into(),
        Tensor::FromElements => {
            let lanes = args.iter().map(Datum::lane).collect::<Result<_>>()?;
            shaped(lanes, resolve_dims(result()?, &[])?)?.into()
        }
        Tensor::Generate => Array::from_fn(&resolve_dims(result()?, args)?, generator(m, op)?)?.into(),
        Tensor::Cast => args[0].clone(),
        Tensor::Bitcast => {
            let (from, to) = (op.operands[0].ty.float(), result()?.float());
            lanewise(args, |[lane]| Ok(float::bitcast(lane, from, to)))?
        }
        Tensor::Dim => dim(args)?,
        Tensor::Rank => rank(args),
        Tensor::Extract => args[0].array()?.get(&indices(&args[1..])?)?.into(),
        Tensor::Insert => args[1].array()?.written(&insert(op, args)?)?.into(),
        Tensor::ExtractSlice => {
            let (source, slice) = (args[0].array()?, slice_within(op, args, args[0].dims())?);
            let lanes = in_base(&slice, source)?.into_iter().map(|position| source.lanes[position]).collect();
            Array { dims: reduced_sizes(op, &slice, result()?)?, lanes }.into()
        }
        Tensor::InsertSlice | Tensor::ParallelInsertSlice => args[1].array()?.written(&insert_slice(op, args)?)?.into(),
        Tensor::Reshape => {
            let dims = stated_shape(args[1].lanes(), &op.operands[1].ty)?;
            shaped(args[0].lanes().to_vec(), dims)?.into()
        }
        Tensor::ExpandShape => shaped(args[0].lanes().to_vec(), expansion(op, args)?.1)?.into(),
        Tensor::CollapseShape => {
            let dims = collapsed_dims(&to_dims(args[0].dims()), &regrouped(op).verified()?);
            shaped(args[0].lanes().to_vec(), to_sizes(&dims)?)?.into()
        }
        Tensor::Pad => pad(m, op, args)?.into(),
        Tensor::Concat => concat(op.int("dim").verified()? as usize, args)?.into(),
        Tensor::Gather => {
            let (dims, positions) = addressed(op, &args[0], &args[1], result()?)?;
            Array { dims, lanes: positions.into_iter().map(|position| args[0].lanes()[position]).collect() }.into()
        }
        Tensor::Scatter => {
            let (dims, positions) = addressed(op, &args[1], &args[2], &op.operands[0].ty)?;
            if dims != args[0].dims() {
                return Err(SIZES_DIFFER);
            }
            let mut dest = args[1].array()?.clone();
            positions.into_iter().zip(args[0].lanes()).for_each(|(position, &lane)| dest.lanes[position] = lane);
            dest.into()
        }
        Tensor::Yield => return Err(Stop::unsupported(op.name())),
    };
    Ok(vec![datum])
}

pub(super) fn prepare(kind: Tensor, op: &Op) -> Option<Prepared> {
    match kind {
        _ if !op.types().all(Type::has_numbers) => None,
        Tensor::Insert => Some(Prepared::Update(1, insert)),
        Tensor::InsertSlice | Tensor::ParallelInsertSlice => Some(Prepared::Update(1, insert_slice)),
        _ => None,
    }
}

pub(super) fn to_dims(sizes: &[usize]) -> Vec<i64> {
    sizes.iter().map(|&size| size as i64).collect()
}

/// Sizes that are neither negative nor too large.
pub(crate) fn to_sizes(dims: &[i64]) -> Result<Vec<usize>> {
    let size = |&dim| usize::try_from(dim).map_err(|_| Stop::Undefined("a size is negative"));
    let sizes = dims.iter().map(size).collect::<Result<Vec<_>>>()?;
    lane_count(&sizes).map(|_| sizes)
}

pub(super) const COUNT_CHANGES: Stop = Stop::Undefined("a reshape changes the number of elements");

fn shaped(lanes: Vec<Lane>, dims: Vec<usize>) -> Result<Array> {
    if lane_count(&dims)? == lanes.len() { Ok(Array { dims, lanes }) } else { Err(COUNT_CHANGES) }
}

pub(super) fn dim(args: &[Datum]) -> Result<Datum> {
    let size = usize::try_from(args[1].index()?).ok().and_then(|dim| args[0].dims().get(dim));
    size.map(|&size| Lane::index(size as i64).into()).ok_or(Stop::Undefined("a dimension is out of range"))
}

pub(super) fn rank(args: &[Datum]) -> Datum {
    Lane::index(args[0].dims().len() as i64).into()
}

/// The integers in a tensor or memref of type `ty` that gives sizes or coordinates.
fn integers(lanes: &[Lane], ty: &Type) -> Result<Vec<i64>> {
    let width = ty.width().verified()?;
    let integer = |lane: &Lane| match int::signed(lane.decided("an index")?, width) {
        // Nothing says whether a narrow integer is signed here.
        ..0 if width < 64 => Err(Stop::Unclear("a size or an index has its sign bit set")),
        value => i64::try_from(value).map_err(|_| OUT_OF_BOUNDS),
    };
    lanes.iter().map(integer).collect()
}

/// The sizes that the `shape` operand of a `reshape` holds.
pub(super) fn stated_shape(lanes: &[Lane], ty: &Type) -> Result<Vec<usize>> {
    to_sizes(&integers(lanes, ty)?)
}

/// The values of a list that is part constants and part operands.
pub(super) fn list(op: &Op, args: &[Datum], (group, attr): (&str, &str)) -> Result<Vec<i64>> {
    mixed(&op.ints(attr).verified()?, &args[op.range(group)])
}

/// The op's slice of a base with these sizes. Nothing says where an empty one may lie.
pub(super) fn slice_within(op: &Op, args: &[Datum], base: &[usize]) -> Result<Slice> {
    let [offsets, sizes, strides] = SLICE_LISTS.map(|names| list(op, args, names));
    let slice = Slice { offsets: offsets?, sizes: sizes?, strides: strides? };
    if slice.sizes.iter().any(|&size| size < 0) {
        return Err(Stop::Undefined("a size is negative"));
    }
    if slice.sizes.iter().zip(&slice.strides).any(|(&size, &stride)| size > 1 && stride <= 0) {
        return Err(Stop::Unclear("a slice's stride is not positive"));
    }
    let inside = |dim: usize| {
        let first = i128::from(slice.offsets[dim]);
        if slice.sizes[dim] == 0 {
            return (0..=base[dim] as i128).contains(&first);
        }
        let last = first + i128::from(slice.sizes[dim] - 1) * i128::from(slice.strides[dim]);
        [first, last].iter().all(|end| (0..base[dim] as i128).contains(end))
    };
    ensure(base.len() == slice.sizes.len())?;
    match (0..base.len()).all(inside) {
        true => Ok(slice),
        false if slice.sizes.contains(&0) => Err(Stop::Unclear("an empty slice lies outside its base")),
        false => Err(OUT_OF_BOUNDS),
    }
}

/// Where the elements of a slice that is within its base lie there.
fn in_base(slice: &Slice, base: &Array) -> Result<Vec<usize>> {
    let mut view = MemRef::row_major(&base.dims);
    for ((stride, &offset), &step) in view.strides.iter_mut().zip(&slice.offsets).zip(&slice.strides) {
        view.offset += offset * *stride;
        // A dimension of size 1 may have any stride.
        *stride = stride.wrapping_mul(step);
    }
    view.sizes = to_sizes(&slice.sizes)?;
    view.addresses(base.lanes.len())
}

/// The sizes of the slice, less those that the type `part` drops.
fn reduced_sizes(op: &Op, slice: &Slice, part: &Type) -> Result<Vec<usize>> {
    let kept = kept_dims(&op.ints("static_sizes").verified()?, part.dims().verified()?).verified()?;
    to_sizes(&kept.into_iter().map(|dim| slice.sizes[dim]).collect::<Vec<_>>())
}

fn insert(_: &Op, args: &[Datum]) -> Result<Vec<(usize, Lane)>> {
    let position = args[1].array()?.position(&indices(&args[2..])?).ok_or(OUT_OF_BOUNDS)?;
    Ok(vec![(position, args[0].lane()?)])
}

fn insert_slice(op: &Op, args: &[Datum]) -> Result<Vec<(usize, Lane)>> {
    let (source, dest) = (args[0].array()?, args[1].array()?);
    let slice = slice_within(op, args, &dest.dims)?;
    if reduced_sizes(op, &slice, &op.operands[0].ty)? != source.dims {
        return Err(SIZES_DIFFER);
    }
    Ok(in_base(&slice, dest)?.into_iter().zip(source.lanes.iter().copied()).collect())
}

/// The groups and the new sizes of an `expand_shape`, which must multiply up to the source's.
pub(super) fn expansion(op: &Op, args: &[Datum]) -> Result<(Vec<Range<usize>>, Vec<usize>)> {
    let (groups, dims) = (regrouped(op).verified()?, list(op, args, ("output_shape", "static_output_shape"))?);
    let sizes = to_sizes(&dims)?;
    let fits = collapsed_dims(&dims, &groups) == to_dims(args[0].dims());
    if fits && lane_count(&sizes)? == lane_count(args[0].dims())? { Ok((groups, sizes)) } else { Err(COUNT_CHANGES) }
}

/// Runs the body of a `generate` or a `pad` for one index.
fn generator(m: &mut Machine<'_>, op: &Op) -> Result<impl FnMut(&[usize]) -> Result<Lane>> {
    if !op.is_pure() {
        return Err(Stop::Unclear("a body with effects runs in no defined order"));
    }
    Ok(move |index: &[usize]| {
        let index = index.iter().map(|&i| Lane::index(i as i64).into()).collect();
        m.run_region(&op.regions[0], index)?.first().verified()?.lane()
    })
}

fn pad(m: &mut Machine<'_>, op: &Op, args: &[Datum]) -> Result<Array> {
    let (source, [low, high]) = (args[0].array()?, PADDING.map(|names| list(op, args, names)));
    let (low, high) = (low?, high?);
    if low.iter().chain(&high).any(|&amount| amount < 0) {
        return Err(Stop::Unclear("an amount of padding is negative"));
    }
    let padded =
        |((&size, &low), &high): ((&usize, &i64), &i64)| (size as i64).saturating_add(low).saturating_add(high);
    let dims: Vec<i64> = source.dims.iter().zip(&low).zip(&high).map(padded).collect();
    let mut padding = generator(m, op)?;
    Array::from_fn(&to_sizes(&dims)?, |index| {
        let inner: Vec<i64> = index.iter().zip(&low).map(|(&i, low)| i as i64 - low).collect();
        match (source.get(&inner), padding(index)) {
            // Lowerings fill the whole result first.
            (Ok(_), Err(Stop::Undefined(_) | Stop::UsesPoison(_))) => {
                Err(Stop::Unclear("the padding is undefined where it is not needed"))
            }
            (Ok(lane), Ok(_)) => Ok(lane),
            (_, padding) => padding,
        }
    })
}

fn concat(along: usize, inputs: &[Datum]) -> Result<Array> {
    let mut dims = inputs[0].dims().to_vec();
    if inputs.iter().any(|input| (0..dims.len()).any(|dim| dim != along && input.dims()[dim] != dims[dim])) {
        return Err(SIZES_DIFFER);
    }
    dims[along] = inputs.iter().map(|input| input.dims()[along]).sum();
    let mut lanes = Vec::with_capacity(lane_count(&dims)?);
    for row in 0..dims[..along].iter().product() {
        for input in inputs {
            let length: usize = input.dims()[along..].iter().product();
            lanes.extend_from_slice(&input.lanes()[row * length..][..length]);
        }
    }
    Ok(Array { dims, lanes })
}

/// The sizes of the slices of a `gather` or a `scatter`, and where each of their elements lies in `whole`.
fn addressed(op: &Op, whole: &Datum, coordinates: &Datum, slices: &Type) -> Result<(Vec<usize>, Vec<usize>)> {
    let (whole, addressed) = (whole.array()?, addressed_dims(op).verified()?);
    let sizes = |reduced| gathered_dims(&to_dims(&whole.dims), &to_dims(coordinates.dims()), &addressed, reduced);
    let dims = to_sizes(&sizes(Some(sizes(false).len()) != slices.rank()))?;
    let slice = to_sizes(&gathered_dims(&to_dims(&whole.dims), &[], &addressed, false))?;
    let coordinates = integers(coordinates.lanes(), op.ty("indices").verified()?)?;
    let (mut positions, mut seen) = (Vec::new(), FxHashSet::default());
    for point in coordinates.chunks(addressed.len()) {
        if op.is_set("unique") && !seen.insert(point) {
            return Err(Stop::Undefined("coordinates that are declared unique repeat"));
        }
        if addressed.iter().zip(point).any(|(&dim, i)| !(0..whole.dims[dim as usize] as i64).contains(i)) {
            return Err(OUT_OF_BOUNDS);
        }
        for_each_index(&slice, |index| {
            let mut index = to_dims(index);
            addressed.iter().zip(point).for_each(|(&dim, &i)| index[dim as usize] = i);
            whole.position(&index).map(|position| positions.push(position)).ok_or(OUT_OF_BOUNDS)
        })?;
    }
    Ok((dims, positions))
}
