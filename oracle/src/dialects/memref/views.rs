//! The `memref` ops that give another view of a buffer, or tell how a view is laid out.

use plumbline_ir::dialects::arith::Arith;
use plumbline_ir::dialects::memref::{Layout, MemRef as Kind, permutation, unreduced_subview};
use plumbline_ir::dialects::tensor::shapes::{SLICE_LISTS, kept_dims, regrouped};
use plumbline_ir::{DYNAMIC, Op, Type};

use crate::datum::lane_count;
use crate::dialects::tensor::{COUNT_CHANGES, expansion, list, slice_within, stated_shape, to_dims, to_sizes};
use crate::machine::Machine;
use crate::stop::{Result, Stop, Verified};
use crate::{Datum, Lane, MemRef, pointers};

const WRONG_LAYOUT: Stop = Stop::Undefined("a view's run-time layout is not the one in its type");

/// The layout of the op's first operand.
fn source_layout(op: &Op, args: &[Datum]) -> Result<Layout> {
    let (ty, view) = (&op.operands[0].ty, args[0].memref()?);
    if ty.rank().is_some() && Layout::of(ty).is_none() {
        return Err(Stop::unsupported("a view of a layout that is not strided"));
    }
    Ok(Layout { offset: view.offset, sizes: to_dims(&view.sizes), strides: view.strides.clone() })
}

/// The op's result: a view of its first operand's buffer, which must have the layout that its type states.
fn view(op: &Op, args: &[Datum], mut layout: Layout) -> Result<Datum> {
    let ty = &op.results[0].ty;
    if ty.rank().is_some() {
        let stated = Layout::of(ty).ok_or_else(|| Stop::unsupported("a view with a layout that is not strided"))?;
        if !layout.sizes.contains(&0) && !layout.agrees_with(&stated) {
            return Err(WRONG_LAYOUT);
        }
        // Where a stride or the offset is never used, the type has the last word.
        let found = layout.strides.iter_mut().chain([&mut layout.offset]);
        for (found, &stated) in found.zip(stated.strides.iter().chain([&stated.offset])) {
            *found = if stated == DYNAMIC { *found } else { stated };
        }
    }
    let Layout { offset, sizes, strides } = layout;
    Ok(MemRef { buffer: args[0].memref()?.buffer, offset, sizes: to_sizes(&sizes)?, strides }.into())
}

/// The same view, for the buffer of a tensor. Where `ty` has another layout, a compiler would copy.
pub(crate) fn as_type(ty: &Type, view: &MemRef) -> Result<Datum> {
    let found = Layout { offset: view.offset, sizes: to_dims(&view.sizes), strides: view.strides.clone() };
    match Layout::of(&ty.with_dims(&found.sizes)) {
        Some(stated) if stated.agrees_with(&found) => Ok(view.clone().into()),
        _ => Err(Stop::Unclear("a tensor's buffer is asked for in another layout")),
    }
}

/// A cast asserts the strides and the offset that its type states, even those that no access takes.
pub(super) fn cast(m: &mut Machine<'_>, op: &Op, args: &[Datum]) -> Result<Datum> {
    let (ty, layout) = (&op.results[0].ty, |ty: &Type| ty.shaped().and_then(|shaped| shaped.layout.clone()));
    if layout(&op.operands[0].ty).is_some() && layout(&op.operands[0].ty) == layout(ty) {
        return Ok(args[0].clone());
    }
    let found = source_layout(op, args)?;
    let result = view(op, args, found.clone())?;
    let cast = result.memref()?;
    if (cast.offset, &cast.strides) != (found.offset, &found.strides) {
        let is_open = |op: &Op| keeps_some_unit_dims(op) || op.is(Kind::CollapseShape);
        return Err(if found.sizes.contains(&0) || any_op(m, is_open)? {
            Stop::Unclear("a cast asserts a stride or an offset that is left open")
        } else {
            WRONG_LAYOUT
        });
    }
    // Passes take the identity layout to be contiguous, though its type states no stride beside a dynamic size.
    let contiguous = Layout::of(&Type::memref(&found.sizes, Type::I8)).verified()?;
    if ty.rank().is_some() && layout(ty).is_none() && !found.sizes.contains(&0) && !found.agrees_with(&contiguous) {
        return Err(Stop::Unclear("a view with gaps is cast to the identity layout"));
    }
    Ok(result)
}

pub(super) fn subview(op: &Op, args: &[Datum]) -> Result<Datum> {
    let layout = source_layout(op, args)?.slice(&slice_within(op, args, args[0].dims())?);
    let (full, result) = unreduced_subview(op).zip(Layout::of(&op.results[0].ty)).verified()?;
    let kept = full.kept_in(&result).or_else(|| kept_dims(&full.sizes, &result.sizes));
    view(op, args, layout.select(&kept.verified()?).verified()?)
}

pub(super) fn reinterpret(op: &Op, args: &[Datum]) -> Result<Datum> {
    source_layout(op, args)?;
    let [offsets, sizes, strides] = SLICE_LISTS.map(|names| list(op, args, names));
    view(op, args, Layout { offset: *offsets?.first().verified()?, sizes: sizes?, strides: strides? })
}

pub(super) fn expand(op: &Op, args: &[Datum]) -> Result<Datum> {
    let (groups, sizes) = expansion(op, args)?;
    view(op, args, source_layout(op, args)?.expand(&groups, &to_dims(&sizes)).verified()?)
}

pub(super) fn collapse(op: &Op, args: &[Datum]) -> Result<Datum> {
    let (source, groups) = (source_layout(op, args)?, regrouped(op).verified()?);
    if groups.is_empty() && lane_count(args[0].dims())? != 1 {
        return Err(COUNT_CHANGES);
    }
    let collapsed = source.collapse(&groups).ok_or(Stop::Undefined("collapsed dimensions are not contiguous"))?;
    // The verifier overlooks the stride of a dimension whose type says that it is 1. Nothing says so of a dynamic one.
    let stated = op.operands[0].ty.dims().verified()?;
    for (group, stride) in groups.iter().zip(&collapsed.strides) {
        let innermost = group.clone().rfind(|&dim| stated[dim] != 1);
        let spans = group.clone().any(|dim| source.sizes[dim] > 1) && !source.sizes.contains(&0);
        if spans && innermost.is_some_and(|dim| source.strides[dim] != *stride) {
            return Err(Stop::Unclear("collapsed dimensions are contiguous only because a dynamic size is 1"));
        }
    }
    view(op, args, collapsed)
}

pub(super) fn reshape(m: &Machine<'_>, op: &Op, args: &[Datum]) -> Result<Datum> {
    let sizes = stated_shape(&m.world.memory.read(args[1].memref()?)?.lanes, &op.operands[1].ty)?;
    if lane_count(&sizes)? != lane_count(args[0].dims())? {
        return Err(COUNT_CHANGES);
    }
    let contiguous = |sizes: &[usize]| Layout::of(&Type::memref(&to_dims(sizes), Type::I8)).verified();
    if !source_layout(op, args)?.agrees_with(&contiguous(args[0].dims())?) && !sizes.contains(&0) {
        return Err(Stop::Undefined("a reshaped memref does not have the identity layout"));
    }
    let mut layout = contiguous(&sizes)?;
    layout.strides.iter_mut().for_each(|stride| *stride = (*stride).max(0));
    view(op, args, layout)
}

pub(super) fn transpose(op: &Op, args: &[Datum]) -> Result<Datum> {
    view(op, args, source_layout(op, args)?.select(&permutation(op).verified()?).verified()?)
}

pub(super) fn strided_metadata(m: &mut Machine<'_>, op: &Op, args: &[Datum]) -> Result<Vec<Datum>> {
    let Layout { offset, sizes, strides } = source_layout(op, args)?;
    let stated = Layout::of(&op.operands[0].ty).verified()?.strides;
    let mut lanes: Vec<Lane> = strides.into_iter().map(Lane::index).collect();
    let open: Vec<usize> = (0..sizes.len()).filter(|&dim| sizes[dim] == 1 && stated[dim] == DYNAMIC).collect();
    if !open.is_empty() && any_op(m, keeps_some_unit_dims)? {
        open.into_iter().for_each(|dim| lanes[dim] = Lane::UNKNOWN);
    }
    let base = MemRef { buffer: args[0].memref()?.buffer, offset: 0, sizes: Vec::new(), strides: Vec::new() };
    let numbers = [offset].into_iter().chain(sizes).map(Lane::index).chain(lanes);
    Ok([base.into()].into_iter().chain(numbers.map(Datum::from)).collect())
}

/// Whether this is a subview that drops some dimensions of size 1 and keeps others. Nothing says which are which, and
/// only their strides could tell.
fn keeps_some_unit_dims(op: &Op) -> bool {
    let (source, result) = (op.operands.first().and_then(|source| source.ty.rank()), op.results.first());
    op.is(Kind::SubView)
        && result.and_then(|view| view.ty.dims()).is_some_and(|dims| Some(dims.len()) < source && dims.contains(&1))
}

/// Whether any op of the program passes `test`.
fn any_op(m: &mut Machine<'_>, test: impl Fn(&Op) -> bool) -> Result<bool> {
    let (mut found, mut visited) = (false, 0);
    for function in m.symbols.values() {
        function.walk(&mut |op| (found, visited) = (found || test(op), visited + 1));
    }
    m.spend(visited).map(|()| found)
}

/// The address can be made a pointer, but is not known, unless all that is asked is whether two are equal. Lowered
/// deallocation compares them, either at once or after keeping them in a buffer.
pub(super) fn address(m: &mut Machine<'_>, op: &Op, args: &[Datum]) -> Result<Datum> {
    let escapes = any_op(m, |user| {
        let compares = user.is(Arith::CmpI) && matches!(user.keyword("predicate"), Some("eq" | "ne"));
        let keeps = user.is(Kind::Store) && !user.group("indices").contains(&op.results[0]);
        !compares && !keeps && user.operands.contains(&op.results[0])
    })?;
    let (buffer, ty) = (args[0].memref()?.buffer, &op.operands[0].ty);
    if !escapes {
        return Ok(Lane::exact(pointers::address(buffer).bits).into());
    }
    let is_placed = ty.rank().is_none() || Layout::of(ty).is_some();
    let address = if is_placed { m.world.memory.share_with_pointers(buffer, ty.elem()).ok() } else { None };
    Ok(address.unwrap_or(Lane::UNKNOWN).into())
}
