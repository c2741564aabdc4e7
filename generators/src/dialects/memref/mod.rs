//! Generates the `memref` ops that make, free, read and write buffers.

mod views;

use plumbline_ir::dialects::memref::{Layout, MemRef};
use plumbline_ir::{Attr, DYNAMIC, Op, OpKind, Type, Value, parse_attr, types_of};

use super::Recipe;
use super::scf::carried;
use crate::NoCandidate;
use crate::builder::Builder;
use crate::constants::{self, literal_type};
use crate::draw::Draw;
use crate::generator::{Candidate, Result};

pub(super) fn recipe(op: MemRef) -> Recipe {
    match op {
        MemRef::Alloc | MemRef::Alloca => Recipe::Built(14, allocation),
        MemRef::AllocaScope => Recipe::Built(3, scope),
        MemRef::AllocaScopeReturn => Recipe::PartOf(MemRef::AllocaScope.into()),
        MemRef::Dealloc => Recipe::Built(4, dealloc),
        MemRef::Realloc => Recipe::Built(4, realloc),
        MemRef::GetGlobal => Recipe::Built(6, get_global),
        MemRef::Global => Recipe::PartOf(MemRef::GetGlobal.into()),
        MemRef::Load => Recipe::Built(25, |b, _| filled_buffer(b).and_then(|buffer| load(b, &buffer))),
        MemRef::Store => Recipe::Built(25, |b, _| filled_buffer(b).and_then(|buffer| store(b, &buffer))),
        MemRef::Copy => Recipe::Built(10, copy),
        MemRef::Prefetch => Recipe::Built(1, prefetch),
        MemRef::AtomicRmw => Recipe::Built(5, atomic),
        MemRef::GenericAtomicRmw => Recipe::Built(2, generic_atomic),
        MemRef::AtomicYield => Recipe::PartOf(MemRef::GenericAtomicRmw.into()),
        MemRef::Dim => Recipe::Built(8, |b, kind| any_buffer(b).and_then(|source| b.measure(kind, source))),
        MemRef::Rank => Recipe::Built(2, |b, kind| {
            any_buffer(b).and_then(|source| b.emit(Op::new(kind, &[source]), &[Type::Index])).map(drop)
        }),
        MemRef::Cast => Recipe::Built(14, views::cast),
        MemRef::MemorySpaceCast => Recipe::Built(2, views::space_cast),
        MemRef::AssumeAlignment => Recipe::Built(2, views::assume_alignment),
        MemRef::DistinctObjects => Recipe::Built(1, views::distinct_objects),
        MemRef::SubView => Recipe::Built(25, views::subview),
        MemRef::ReinterpretCast => Recipe::Built(6, views::reinterpret),
        MemRef::ExtractStridedMetadata => Recipe::Built(5, views::take_apart),
        MemRef::ExpandShape | MemRef::CollapseShape => Recipe::Built(12, views::regroup),
        MemRef::Reshape => Recipe::Built(3, |b, kind| views::laid_out(b).and_then(|source| b.reshape(kind, source))),
        MemRef::Transpose => Recipe::Built(6, views::transpose),
        // An address is not the same from one run to the next, and bytes have no meaning.
        MemRef::ExtractAlignedPointerAsIndex | MemRef::View => Recipe::Never,
    }
}

/// The buffer that a memref shows on the first input, unless it has been freed.
fn buffer_of(b: &Builder<'_, '_>, value: &Value) -> Option<usize> {
    let (datum, memory) = b.data(value).next()?;
    Some(datum.memref().ok()?.buffer).filter(|&buffer| memory.lanes(buffer).is_ok())
}

/// Takes every view of a buffer out of reach.
pub(super) fn retire_views(b: &mut Builder<'_, '_>, of: &Value) {
    let buffer = buffer_of(b, of);
    b.visible(|value| value.ty.is_memref() && buffer_of(b, value) == buffer).iter().for_each(|view| b.retire(view));
}

/// An identity-layout type, with the sizes to give it at run time.
fn new_type(b: &mut Builder<'_, '_>) -> (Type, Vec<i64>) {
    let ranks = b.one_of([1..=2, 0..=3, 2..=4]);
    let (sizes, elem) = (b.shape(ranks), b.elem());
    (Type::memref(&b.blur(&sizes), elem), sizes)
}

/// The same type, with every stride and the offset dynamic.
pub(super) fn with_open_layout(ty: &Type) -> Type {
    let sizes = ty.dims().unwrap_or_default().to_vec();
    Layout { offset: DYNAMIC, strides: vec![DYNAMIC; sizes.len()], sizes }.typed_like(ty)
}

/// The same type, at times with a layout that has gaps, or that it does not state.
fn with_any_layout(b: &mut Builder<'_, '_>, ty: &Type, sizes: &[i64]) -> Type {
    match b.below(10) {
        0..=6 => ty.clone(),
        7 if ty.static_dims().is_some() => {
            let (mut strides, mut next) = (vec![0; sizes.len()], b.one_of([1, 1, 2]));
            for (stride, size) in strides.iter_mut().zip(sizes).rev() {
                *stride = next;
                next = next * size.max(&1) + b.one_of([0, 1]);
            }
            Layout { offset: b.one_of([0, 1, 3]), sizes: sizes.to_vec(), strides }.typed_like(ty)
        }
        _ => with_open_layout(ty),
    }
}

/// A live ranked memref whose run-time sizes pass `test`.
pub(super) fn buffer_such(b: &mut Builder<'_, '_>, test: fn(&[i64]) -> bool) -> Result<Value> {
    b.pick_or(
        |b, value| {
            value.ty.is_memref() && value.ty.rank().is_some() && buffer_of(b, value).is_some() && test(&b.sizes(value))
        },
        |b| {
            let (ty, sizes) = (0..4).map(|_| new_type(b)).find(|(_, sizes)| test(sizes)).candidate()?;
            if b.chance(20) {
                let kind = b.one_of([MemRef::Alloc, MemRef::Alloca]);
                return initialised(b, kind.into(), ty, &sizes);
            }
            let ty = with_any_layout(b, &ty, &sizes);
            b.fresh_sized(&ty, &sizes, b.profile.numbers)
        },
    )
}

pub(super) fn buffer(b: &mut Builder<'_, '_>) -> Result<Value> {
    buffer_such(b, |_| true)
}

fn filled_buffer(b: &mut Builder<'_, '_>) -> Result<Value> {
    buffer_such(b, |sizes| !sizes.contains(&0))
}

/// A memref, ranked or not.
fn any_buffer(b: &mut Builder<'_, '_>) -> Result<Value> {
    b.pick_or(|b, value| value.ty.is_memref() && buffer_of(b, value).is_some(), buffer)
}

fn allocate(b: &mut Builder<'_, '_>, kind: OpKind, ty: Type, sizes: &[i64]) -> Result<Value> {
    let mut op = Op::grouped(kind, &[&b.size_operands(ty.dims().candidate()?, sizes)?, &[]]);
    if b.chance(b.profile.flag_percent) {
        op.attrs.set("alignment", Attr::i64(b.one_of([16, 64])));
    }
    b.emit_one(op, ty)
}

/// A new buffer with something in it: a few elements are stored one by one, as promotion to registers needs.
pub(super) fn initialised(b: &mut Builder<'_, '_>, kind: OpKind, ty: Type, sizes: &[i64]) -> Result<Value> {
    let buffer = allocate(b, kind, ty, sizes)?;
    let count: i64 = sizes.iter().product();
    if count <= 4 {
        for position in 0..count {
            let mut operands = vec![b.value(buffer.ty.elem())?, buffer.clone()];
            for dim in 0..sizes.len() {
                operands.push(b.index(position / sizes[dim + 1..].iter().product::<i64>() % sizes[dim])?);
            }
            b.emit(Op::new(MemRef::Store, &operands), &[])?;
        }
    } else {
        let source = b.value_sized(&Type::memref(sizes, buffer.ty.elem().clone()), sizes)?;
        b.emit(Op::new(MemRef::Copy, &[source, buffer.clone()]), &[])?;
    }
    Ok(buffer)
}

fn allocation(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let (ty, sizes) = new_type(b);
    match b.below(12) {
        0 => allocate(b, kind, ty, &sizes).map(drop),
        1 => mapped_allocation(b, kind),
        2..=5 => {
            let sizes = b.one_of([&[][..], &[], &[1], &[2], &[1, 1], &[2, 2]]);
            initialised(b, kind, ty.with_dims(sizes), sizes).map(drop)
        }
        _ => initialised(b, kind, ty, &sizes).map(drop),
    }
}

/// A buffer whose layout is an affine map. Most ops need strides, so only loads and stores get to see it.
fn mapped_allocation(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let (tile, sizes) = (b.within(2..=4), b.filled_shape(2..=2));
    let results = match b.below(4) {
        0 => "d1, d0".to_owned(),
        1 => format!("d0, d1 floordiv {tile}, d1 mod {tile}"),
        2 => format!("d0 floordiv {tile}, d1, d0 mod {tile}"),
        _ => format!("d0 * {} + d1 + {tile}", sizes[1]),
    };
    let layout = parse_attr(&format!("affine_map<(d0, d1) -> ({results})>")).ok();
    let ty = Type::memref(&sizes, b.elem()).modified(|memref| memref.layout = layout);
    let buffer = allocate(b, kind, ty, &sizes)?;
    let mut indices = Vec::new();
    for _ in 0..b.within(1..=3) {
        indices.push(b.indices_within(&sizes)?);
        let value = b.value(buffer.ty.elem())?;
        b.emit(Op::new(MemRef::Store, &[&[value, buffer.clone()], &indices[indices.len() - 1][..]].concat()), &[])?;
    }
    b.retire(&buffer);
    indices.iter().try_for_each(|index| load_at(b, &buffer, index))
}

fn scope(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let like = carried(b, 0..=2)?;
    let body = b.block(&[], |b, _| {
        if b.chance(70) {
            b.build(MemRef::Alloca)?;
        }
        b.body();
        Ok(Op::new(MemRef::AllocaScopeReturn, &b.all_yielded(&like)?))
    })?;
    b.emit(Op::new(kind, &[]).with_region(body), &types_of(&like)).map(drop)
}

/// A live buffer as the heap gave it, whose sizes pass `test`.
pub(super) fn owned(b: &mut Builder<'_, '_>, test: fn(&[i64]) -> bool) -> Result<Value> {
    let allocates = |op: &Op| op.is(MemRef::Alloc) || op.is(MemRef::Realloc);
    b.pick_or(
        |b, value| buffer_of(b, value).is_some() && b.definition(value).is_some_and(allocates) && test(&b.sizes(value)),
        |b| {
            let (ty, sizes) = (0..8).map(|_| new_type(b)).find(|(_, sizes)| test(sizes)).candidate()?;
            initialised(b, MemRef::Alloc.into(), ty, &sizes)
        },
    )
}

fn dealloc(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let buffer = owned(b, |_| true)?;
    _ = b.attempt(|b| observe_buffer(b, &buffer));
    retire_views(b, &buffer);
    b.emit(Op::new(kind, &[buffer]), &[]).map(drop)
}

fn realloc(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let (source, sizes) = (owned(b, |sizes| sizes.len() == 1)?, [b.size()]);
    let dims = b.forget(&sizes);
    let operands = [vec![source.clone()], b.size_operands(&dims, &sizes)?].concat();
    retire_views(b, &source);
    b.emit(Op::new(kind, &operands), &[source.ty.with_dims(&dims)]).map(drop)
}

fn get_global(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let existing = b.module.ops.iter().rfind(|op| op.is(MemRef::Global)).cloned();
    let global = b.sometimes(40, existing).unwrap_or_else(|| {
        let (ty, sizes) = new_type(b);
        let contents = constants::constant(b.u, &literal_type(&ty, &sizes), b.profile.numbers, 15);
        let mut global = Op::new(MemRef::Global, &[])
            .with_attr("sym_name", Attr::str(&b.fresh_symbol("g")))
            .with_attr("sym_visibility", Attr::str("private"))
            .with_attr("type", Attr::Type(ty.with_dims(&sizes)))
            .with_attr("initial_value", contents);
        if b.chance(70) {
            global.attrs.set("constant", Attr::Unit);
        } else if b.chance(50) {
            global.attrs.remove("sym_visibility");
        }
        b.module.ops.push(global.clone());
        global
    });
    let (name, ty) = global.symbol().zip(global.attr("type").and_then(Attr::as_type)).candidate()?;
    b.emit(Op::new(kind, &[]).with_attr("name", Attr::Symbol(name.into())), std::slice::from_ref(ty)).map(drop)
}

/// The memref, then the index of one of its elements.
fn element(b: &mut Builder<'_, '_>, buffer: &Value) -> Result<Vec<Value>> {
    Ok([vec![buffer.clone()], b.indices_within(&b.sizes(buffer))?].concat())
}

fn load_at(b: &mut Builder<'_, '_>, buffer: &Value, index: &[Value]) -> Result<()> {
    let mut op = Op::new(MemRef::Load, &[std::slice::from_ref(buffer), index].concat());
    if b.chance(b.profile.flag_percent / 4) {
        op.attrs.set("nontemporal", Attr::bool(true));
    }
    b.emit(op, &[buffer.ty.elem().clone()]).map(drop)
}

fn load(b: &mut Builder<'_, '_>, buffer: &Value) -> Result<()> {
    let index = b.indices_within(&b.sizes(buffer))?;
    load_at(b, buffer, &index)
}

fn store(b: &mut Builder<'_, '_>, buffer: &Value) -> Result<()> {
    let operands = [vec![b.value(buffer.ty.elem())?], element(b, buffer)?].concat();
    b.emit(Op::new(MemRef::Store, &operands), &[]).map(drop)
}

/// Makes what a buffer holds reach the caller: through a load, or through a copy to a new argument.
pub(crate) fn observe_buffer(b: &mut Builder<'_, '_>, buffer: &Value) -> Result<()> {
    let sizes = b.sizes(buffer);
    let is_view =
        b.definition(buffer).is_some_and(|op| op.operands.first().is_some_and(|source| source.ty.is_memref()));
    if buffer.ty.rank().is_none() || (is_view && b.unused(|value| value == buffer).is_empty() && b.chance(70)) {
        return Ok(());
    }
    // Passes fold a view into a load and leave it before a copy, and a copy keeps a buffer out of registers.
    if sizes.iter().product::<i64>() > 4 && b.chance(if is_view { 25 } else { 70 }) {
        let target = b.fresh_sized(&Type::memref(&sizes, buffer.ty.elem().clone()), &sizes, b.profile.numbers)?;
        return b.emit(Op::new(MemRef::Copy, &[buffer.clone(), target]), &[]).map(drop);
    }
    load(b, buffer)
}

fn copy(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let one = buffer(b)?;
    let sizes = b.sizes(&one);
    let other = b.pick_or(
        |b, value| value.ty.is_memref() && *value != one && value.ty.elem() == one.ty.elem() && b.sizes(value) == sizes,
        |b| {
            let ty = Type::memref(&b.blur(&sizes), one.ty.elem().clone());
            let ty = with_any_layout(b, &ty, &sizes);
            b.value_sized(&ty, &sizes)
        },
    )?;
    let mut operands = [one, other];
    b.shuffle(&mut operands);
    b.emit(Op::new(kind, &operands), &[]).map(drop)
}

fn prefetch(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let buffer = filled_buffer(b)?;
    let op = Op::new(kind, &element(b, &buffer)?)
        .with_attr("isWrite", Attr::bool(b.chance(50)))
        .with_attr("localityHint", Attr::i32(b.within(0..=3)))
        .with_attr("isDataCache", Attr::bool(true));
    b.emit(op, &[]).map(drop)
}

/// The memref and index of an element that processors can update at once.
fn atomic_element(b: &mut Builder<'_, '_>) -> Result<(Vec<Value>, Type)> {
    let buffer = filled_buffer(b)?;
    if !matches!(buffer.ty.width(), Some(8 | 16 | 32 | 64)) {
        return Err(NoCandidate);
    }

    Ok((element(b, &buffer)?, buffer.ty.elem().clone()))
}

fn atomic(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let (element, ty) = atomic_element(b)?;
    let (op, kinds) =
        (Op::new(kind, &[vec![b.value(&ty)?], element].concat()), kind.def().attr_def("kind").candidate()?);
    let emit =
        |_| b.attr_for(kinds).and_then(|how| b.emit(op.clone().with_attr("kind", how), std::slice::from_ref(&ty)).ok());
    (0..6).find_map(emit).map(drop).candidate()
}

fn generic_atomic(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let (element, ty) = atomic_element(b)?;
    let old = b.scalar_sample(&ty);
    let body = b.block(&[old], |b, args| {
        b.scalar_ops(2);
        Ok(Op::new(MemRef::AtomicYield, &b.all_yielded(args)?))
    })?;
    b.emit(Op::new(kind, &element).with_region(body), &[ty]).map(drop)
}
