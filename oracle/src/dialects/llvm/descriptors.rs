//! Memrefs as the conversions to `llvm` hold them: two pointers, an offset, the sizes and the strides. An unranked one
//! is its rank and a pointer to those. They are called words here.

use plumbline_ir::dialects::llvm::is_pointer;
use plumbline_ir::dialects::memref::Layout;
use plumbline_ir::{DYNAMIC, Type};

use super::memory::at_offset;
use crate::dialects::tensor::to_sizes;
use crate::machine::Machine;
use crate::memory::Storage;
use crate::stop::{Result, Stop, Verified, ensure};
use crate::{Datum, Lane, MemRef};

const WORD: u64 = 8;
const MAX_RANK: u128 = 64;

/// Whether a value of this type becomes a descriptor. A tensor does so by way of a memref.
pub(super) fn has_descriptor(ty: &Type) -> bool {
    ty.is_memref() || ty.is_tensor()
}

pub(super) fn word_count(ty: &Type) -> usize {
    ty.rank().map_or(2, |rank| 3 + 2 * rank)
}

/// Whether these are the types of the words for `ty`.
pub(super) fn are_words(ty: &Type, types: &[Type]) -> bool {
    let pointers = if ty.rank().is_some() { 0..2 } else { 1..2 };
    let fits = |(at, ty): (usize, &Type)| if pointers.contains(&at) { is_pointer(ty) } else { *ty == Type::I64 };
    types.len() == word_count(ty) && types.iter().enumerate().all(fits)
}

fn check_strided(ty: &Type) -> Result<()> {
    if ty.elem().is_scalar() && ty.encoding().is_none() && (ty.rank().is_none() || Layout::of(ty).is_some()) {
        Ok(())
    } else {
        Err(Stop::unsupported(format_args!("a descriptor of {ty}")))
    }
}

/// The words for a memref, or for a tensor that is put into a buffer.
pub(super) fn words(m: &mut Machine<'_>, ty: &Type, value: &Datum) -> Result<Vec<Lane>> {
    check_strided(ty)?;
    let memory = &mut m.world.memory;
    let view = match value {
        Datum::Array(array) => {
            let contiguous = Type::memref(&vec![DYNAMIC; array.dims.len()], ty.elem().clone());
            let view = memory.allocate(&contiguous, &array.dims, Storage::Borrowed)?;
            memory.write(&view, array).map(|()| view)?
        }
        _ => value.memref()?.clone(),
    };
    let pointer = memory.share_with_pointers(view.buffer, ty.elem())?;
    let numbers = [view.offset].into_iter().chain(view.sizes.iter().map(|&size| size as i64)).chain(view.strides);
    let ranked: Vec<Lane> = [pointer; 2].into_iter().chain(numbers.map(Lane::index)).collect();
    if ty.rank().is_some() {
        return Ok(ranked);
    }
    let place = memory.allocate_bytes(WORD * ranked.len() as u64, Storage::Borrowed)?;
    (0..).zip(ranked).try_for_each(|(at, word)| memory.store_at(at_offset(place, WORD * at), &Type::I64, word))?;
    Ok(vec![Lane::index(view.sizes.len() as i64), place])
}

pub(crate) fn words_at(m: &mut Machine<'_>, pointer: Lane, count: usize) -> Result<Vec<Lane>> {
    (0..count as u64).map(|at| m.world.memory.load_at(at_offset(pointer, WORD * at), &Type::I64)).collect()
}

/// The words that those of an unranked memref point to.
pub(crate) fn ranked_words(m: &mut Machine<'_>, unranked: &[Lane]) -> Result<Vec<Lane>> {
    let &[rank, pointer] = unranked else { return None.verified() };
    let rank = rank.decided("a size")?;
    ensure(rank <= MAX_RANK)?;
    words_at(m, pointer, 3 + 2 * rank as usize)
}

/// The layout in the words of a ranked memref. What `stated` fixes is taken from there, as lowered code takes it.
pub(crate) fn layout(words: &[Lane], stated: Option<Layout>) -> Result<Layout> {
    let rank = words.len().checked_sub(3).verified()? / 2;
    let open = || Layout { offset: DYNAMIC, sizes: vec![DYNAMIC; rank], strides: vec![DYNAMIC; rank] };
    let mut layout = stated.unwrap_or_else(open);
    let settle = |entry: &mut i64, word: Lane, matters: bool| {
        if *entry == DYNAMIC {
            *entry = if matters || word.is_exact() { Datum::from(word).index()? } else { 0 };
        }
        Ok::<(), Stop>(())
    };
    layout.sizes.iter_mut().zip(&words[3..]).try_for_each(|(size, &word)| settle(size, word, true))?;
    let is_empty = layout.sizes.contains(&0);
    settle(&mut layout.offset, words[2], !is_empty)?;
    for ((stride, &word), &size) in layout.strides.iter_mut().zip(&words[3 + rank..]).zip(&layout.sizes) {
        settle(stride, word, !is_empty && size > 1)?;
    }
    Ok(layout)
}

/// The memref that the words for `ty` describe.
pub(super) fn view(m: &mut Machine<'_>, ty: &Type, words: &[Lane]) -> Result<MemRef> {
    check_strided(ty)?;
    ensure(words.len() == word_count(ty))?;
    let words = if ty.rank().is_some() { words.to_vec() } else { ranked_words(m, words)? };
    // The layout of a tensor's buffer is the compiler's choice.
    let stated = if ty.is_memref() { Layout::of(ty) } else { None };
    at_pointer(m, ty, words[1], layout(&words, stated)?)
}

/// The memref that is passed as a bare pointer, because its type states all the rest.
pub(super) fn bare_view(m: &mut Machine<'_>, ty: &Type, pointer: Lane) -> Result<MemRef> {
    check_strided(ty)?;
    let layout = Layout::of(ty).verified()?;
    ensure(![layout.offset].iter().chain(&layout.sizes).chain(&layout.strides).any(|&entry| entry == DYNAMIC))?;
    at_pointer(m, ty, pointer, layout)
}

fn at_pointer(m: &mut Machine<'_>, ty: &Type, pointer: Lane, layout: Layout) -> Result<MemRef> {
    let (sizes, memory) = (to_sizes(&layout.sizes)?, &mut m.world.memory);
    let buffer = match memory.locate(pointer) {
        Ok((buffer, 0)) => memory.share_with_pointers(buffer, ty.elem()).map(|_| buffer)?,
        _ if sizes.contains(&0) => memory.allocate_lanes(0, Storage::Borrowed)?,
        Ok(_) => return Err(Stop::unsupported("a descriptor that points into the middle of a buffer")),
        Err(stop) => return Err(stop),
    };
    Ok(MemRef { buffer, offset: layout.offset, sizes, strides: layout.strides })
}
