//! Generates the `memref` ops that give another view of a buffer.

use plumbline_ir::affine::AffineMap;
use plumbline_ir::dialects::memref::{Layout, MemRef, has_identity_layout};
use plumbline_ir::dialects::tensor::shapes::all_agree;
use plumbline_ir::{Attr, DYNAMIC, Op, OpKind, Type, Value};

use super::{any_buffer, buffer, buffer_such, load, new_type, store, with_open_layout};
use crate::NoCandidate;
use crate::builder::Builder;
use crate::dialects::tensor::shapes::{Cut, Mixed};
use crate::draw::Draw;
use crate::generator::{Candidate, Result};

/// Emits a view, and often an access through it, which is what passes fold views into.
fn emit_view(b: &mut Builder<'_, '_>, op: Op, ty: Type) -> Result<()> {
    let view = b.emit_one(op, ty)?;
    if view.ty.rank().is_some() && b.chance(55) {
        _ = b.attempt(|b| if b.chance(60) { store(b, &view) } else { load(b, &view) });
    }
    Ok(())
}

/// The layout on the first input, with a dynamic entry wherever the inputs differ or the entry is never used.
fn known_layout(b: &Builder<'_, '_>, value: &Value) -> Result<Layout> {
    let views: Vec<_> = b.data(value).filter_map(|(datum, _)| datum.memref().ok()).collect();
    let first = views.first().candidate()?;
    let settled = |same: bool, entry: i64| if same && !first.sizes.contains(&0) { entry } else { DYNAMIC };
    let stride = |(dim, &stride): (usize, &i64)| {
        settled(
            first.sizes[dim] > 1 && stride > 0 && views.iter().all(|view| view.strides.get(dim) == Some(&stride)),
            stride,
        )
    };
    let offset = settled(views.iter().all(|view| view.offset == first.offset), first.offset);
    Ok(Layout { offset, sizes: b.sizes(value), strides: first.strides.iter().enumerate().map(stride).collect() })
}

/// Whether the program settles the buffer's layout. That of a tensor's buffer is the compiler's to choose.
fn has_own_layout(b: &Builder<'_, '_>, value: &Value) -> bool {
    b.data(value).all(|(datum, memory)| datum.memref().is_ok_and(|view| !memory.buffers[view.buffer].shared))
}

/// A ranked memref whose layout the program may rely on.
pub(super) fn laid_out(b: &mut Builder<'_, '_>) -> Result<Value> {
    Some(buffer(b)?).filter(|source| has_own_layout(b, source)).candidate()
}

pub(super) fn cast(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let source = any_buffer(b)?;
    let known = known_layout(b, &source)?;
    let plain = source.ty.modified(|memref| (memref.dims, memref.layout) = (None, None));
    let ty = match b.below(10) {
        0 if source.ty.rank().is_some() => plain,
        1..=4 if source.ty.rank().is_some() => source.ty.with_dims(&b.restate(&source)),
        5 if has_own_layout(b, &source) => plain.with_dims(&b.forget(&known.sizes)),
        6 | 7 if has_own_layout(b, &source) => {
            let offset = b.forget(&[known.offset])[0];
            Layout { offset, sizes: b.forget(&known.sizes), strides: b.forget(&known.strides) }.typed_like(&plain)
        }
        _ => with_open_layout(&plain.with_dims(&b.forget(&known.sizes))),
    };
    // Older verifiers compare even the strides that are never taken.
    let strides = |ty| Layout::of(ty).map(|layout| layout.strides);
    let agree = strides(&source.ty).zip(strides(&ty)).is_none_or(|(from, to)| all_agree(&from, &to));
    if !agree {
        return Err(NoCandidate);
    }

    emit_view(b, Op::new(kind, &[source]), ty)
}

pub(super) fn space_cast(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let source = buffer(b)?;
    let ty = source.ty.modified(|memref| memref.space = memref.space.is_none().then(|| Attr::i64(1)));
    emit_view(b, Op::new(kind, &[source]), ty)
}

pub(super) fn assume_alignment(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let source = buffer(b)?;
    let alignment = b.definition(&source).and_then(|op| op.int("alignment")).unwrap_or(1);
    let ty = source.ty.clone();
    emit_view(b, Op::new(kind, &[source]).with_attr("alignment", Attr::i32(alignment)), ty)
}

pub(super) fn distinct_objects(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let (first, (ty, sizes)) = (buffer(b)?, new_type(b));
    let operands = [first, b.fresh_sized(&ty, &sizes, b.profile.numbers)?];
    b.emit(Op::new(kind, &operands), &plumbline_ir::types_of(&operands)).map(drop)
}

/// The type of a view, without a stated layout where the identity says the same.
fn view_type(b: &mut Builder<'_, '_>, layout: &Layout, base: &Type) -> Type {
    let plain = base.with_dims(&layout.sizes).modified(|memref| memref.layout = None);
    let same = !layout.strides.contains(&DYNAMIC) && Layout::of(&plain).as_ref() == Some(layout);
    if same && b.chance(50) { plain } else { layout.typed_like(base) }
}

pub(super) fn subview(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let deep = b.chance(40).then(|| buffer_such(b, |sizes| sizes.len() > 2).ok()).flatten();
    let mut source = deep.map_or_else(|| buffer_such(b, |sizes| !sizes.is_empty()), Ok)?;
    // Bufferization gives function arguments such a layout, so most slices in real programs have one.
    if b.chance(35) {
        source = b.emit_one(Op::new(MemRef::Cast, std::slice::from_ref(&source)), with_open_layout(&source.ty))?;
    }
    let cut = b.cut(&source)?;
    let layout = Layout::of(&source.ty).and_then(|layout| layout.slice(&cut.slice()).select(&cut.kept)).candidate()?;
    let ty = view_type(b, &layout, &source.ty);
    emit_view(b, cut.op(kind, &[source]), ty)
}

/// A view with other sizes and strides into the elements that the source shows one after the other.
pub(super) fn reinterpret(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let source = laid_out(b)?;
    let (known, mut cut) = (known_layout(b, &source)?, Cut::default());
    let start = Layout::of(&source.ty).map(|layout| layout.offset).filter(|&offset| offset != DYNAMIC).candidate()?;
    known
        .collapse(Some(0..known.sizes.len()).filter(|all| !all.is_empty()).as_slice())
        .filter(|flat| flat.strides.iter().all(|&stride| stride == 1))
        .candidate()?;
    let count = Some(known.sizes.iter().product::<i64>()).filter(|&count| count > 0).candidate()?;
    let (skipped, rank) = (if b.chance(40) { b.within(0..=count - 1) } else { 0 }, b.one_of([1, 2, 2, 3]));
    let room = b.factors(count - skipped, rank);
    let mut dims: Vec<(i64, i64)> = (0..rank).map(|dim| (room[dim], room[dim + 1..].iter().product())).collect();
    if b.chance(30) {
        b.shuffle(&mut dims);
    }
    let [offsets, sizes, strides] = &mut cut.lists;
    b.push_mixed(offsets, start + skipped, (start, start + skipped))?;
    for (size, stride) in dims {
        let size = if b.chance(25) { b.within(1..=size) } else { size };
        b.push_mixed(sizes, size, (size, size))?;
        b.push_mixed(strides, stride, (stride, stride))?;
    }
    let layout =
        Layout { offset: offsets.constants[0], sizes: sizes.constants.clone(), strides: strides.constants.clone() };
    let ty = view_type(b, &layout, &source.ty);
    emit_view(b, cut.op(kind, &[source]), ty)
}

/// Takes a view apart, and puts it together again with its dimensions in any order.
pub(super) fn take_apart(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let source = buffer(b)?;
    let rank = source.ty.rank().candidate()?;
    let base = source.ty.with_dims(&[]).modified(|memref| memref.layout = None);
    let parts =
        b.emit(Op::new(kind, std::slice::from_ref(&source)), &[vec![base], vec![Type::Index; 1 + 2 * rank]].concat())?;
    // Only the sizes are the same wherever a pass puts the buffer.
    parts[..2].iter().chain(&parts[2 + rank..]).for_each(|part| b.retire(part));
    let mut order: Vec<usize> = (0..rank).collect();
    if b.chance(40) {
        b.shuffle(&mut order);
    }
    let open = |operands: Vec<Value>| Mixed { constants: vec![DYNAMIC; operands.len()], operands };
    let [sizes, strides] =
        [2, 2 + rank].map(|first| open(order.iter().map(|dim| parts[first + dim].clone()).collect()));
    let cut = Cut { lists: [open(vec![parts[1].clone()]), sizes, strides], ..Cut::default() };
    let ty = with_open_layout(&source.ty.with_dims(&vec![DYNAMIC; rank]));
    emit_view(b, cut.op(MemRef::ReinterpretCast, &parts[..1]), ty)
}

pub(super) fn regroup(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let expands = kind == MemRef::ExpandShape.into();
    let source = if expands { buffer(b)? } else { buffer_such(b, |sizes| sizes.len() > 1 || sizes == [1])? };
    let identity = has_identity_layout(&source.ty);
    if !(expands || identity || has_own_layout(b, &source)) {
        return Err(NoCandidate);
    }

    let (op, groups, dims) = if expands { b.expanding(kind, &source)? } else { b.collapsing(kind, &source)? };
    let layout = Layout::of(&source.ty).candidate()?;
    let layout = if expands { layout.expand(&groups, &dims) } else { layout.collapse(&groups) }.candidate()?;
    // Without elements, the documentation leaves open which dimensions are contiguous.
    if !identity && b.sizes(&source).contains(&0) {
        return Err(NoCandidate);
    }

    let plain = source.ty.with_dims(&dims).modified(|memref| memref.layout = None);
    emit_view(b, op, if identity { plain } else { layout.typed_like(&source.ty) })
}

pub(super) fn transpose(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let source = buffer_such(b, |sizes| !sizes.is_empty())?;
    let mut order: Vec<usize> = (0..source.ty.rank().candidate()?).collect();
    b.shuffle(&mut order);
    let ty = Layout::of(&source.ty).and_then(|layout| layout.select(&order)).candidate()?.typed_like(&source.ty);
    let op = Op::new(kind, &[source]).with_attr("permutation", AffineMap::projection(order.len(), order).into());
    emit_view(b, op, ty)
}
