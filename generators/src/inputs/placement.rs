//! Where memref arguments lie: the offsets and strides that their types leave open, and which of them share a buffer.

use arbitrary::Unstructured;
use plumbline_ir::{Attr, DYNAMIC, Op, Placement, Type};

use super::LARGEST;
use crate::draw::Draw;

/// Half of the inputs stay plain, since native code runs only those.
const PLACED_PERCENT: usize = 50;
/// Of the arguments in a placed input that could share the buffer of an earlier one.
const ALIAS_PERCENT: usize = 50;
/// Only so many earlier arguments are candidates, which keeps a long signature from taking quadratic time.
const LOOK_BACK: usize = 32;

pub(super) struct Placer<'a> {
    types: &'a [Type],
    /// For each argument, the first with which it may share a buffer. That is itself if there is no earlier one.
    kin: Vec<usize>,
}

impl<'a> Placer<'a> {
    /// `None` when the function leaves nothing open.
    pub fn new(function: &Op, types: &'a [Type]) -> Option<Placer<'a>> {
        let attrs = function.attr("arg_attrs").and_then(Attr::as_array).unwrap_or_default();
        let mut first = rustc_hash::FxHashMap::default();
        let kin = |(position, ty): (usize, &'a Type)| {
            let is_noalias =
                matches!(attrs.get(position), Some(Attr::Dict(attrs)) if attrs.get("llvm.noalias").is_some());
            match ty.shaped() {
                Some(shaped) if ty.is_memref() && !is_noalias => {
                    *first.entry((&shaped.elem, &shaped.space)).or_insert(position)
                }
                _ => position,
            }
        };
        let kin: Vec<usize> = types.iter().enumerate().map(kin).collect();
        let is_open =
            types.iter().any(has_open_layout) || kin.iter().enumerate().any(|(position, &kin)| kin != position);
        // A kernel's launch places its arguments.
        (is_open && !function.is_kernel()).then_some(Placer { types, kin })
    }

    pub fn place(&self, u: &mut Unstructured<'_>, mut set: Vec<Attr>) -> Vec<Attr> {
        if !u.chance(PLACED_PERCENT) {
            return set;
        }
        let mut owners: Vec<Option<usize>> = vec![None; set.len()];
        for position in 0..set.len() {
            let earlier: Vec<usize> = (position.saturating_sub(LOOK_BACK)..position)
                .filter(|&other| self.kin[other] == self.kin[position])
                .collect();
            if let Some(&other) = u.any_of(&earlier)
                && u.chance(ALIAS_PERCENT)
            {
                owners[position] = Some(*owners[other].get_or_insert(other));
                // One would overwrite the other, and a report should not show contents that were never there.
                if set[other].ty() == set[position].ty() {
                    set[position] = set[other].clone();
                }
            }
        }
        let place = |((contents, ty), owner): ((Attr, &Type), Option<usize>)| {
            let (layout, name) = (layout(u, ty, &contents), owner.map(|owner| format!("b{owner}")));
            let layout = layout.as_ref().map(|(strides, offset)| (&strides[..], *offset));
            Placement { layout, buffer: name.as_deref() }.join(contents)
        };
        set.into_iter().zip(self.types).zip(owners).map(place).collect()
    }
}

fn has_open_layout(ty: &Type) -> bool {
    match ty.shaped().and_then(|shaped| shaped.layout.as_ref()) {
        Some(Attr::Strided(strides, offset)) => strides.contains(&DYNAMIC) || *offset == DYNAMIC,
        Some(_) => false,
        None => ty.is_memref() && ty.rank().is_none(),
    }
}

/// Strides and an offset that `ty` allows. The open strides step over all that the others reach, in any order and with
/// gaps, so that no two elements meet.
fn layout(u: &mut Unstructured<'_>, ty: &Type, contents: &Attr) -> Option<(Vec<i64>, i64)> {
    if !has_open_layout(ty) {
        return None;
    }
    let sizes = contents.ty()?.dims()?;
    let (mut strides, offset) = ty.strides_and_offset().unwrap_or_else(|| (vec![DYNAMIC; sizes.len()], DYNAMIC));
    if strides.len() != sizes.len() {
        return None;
    }
    let (mut open, stated): (Vec<usize>, Vec<usize>) = (0..sizes.len()).rev().partition(|&dim| strides[dim] == DYNAMIC);
    let reach = |stride: i64, dim: usize| stride.saturating_abs().saturating_mul(sizes[dim].max(1) - 1);
    let mut extent = stated.into_iter().map(|dim| reach(strides[dim], dim)).fold(1, i64::saturating_add);
    if u.chance(30) {
        u.shuffle(&mut open);
    }
    for dim in open {
        strides[dim] = extent.saturating_add(u.one_of([0, 1, 0, 2]));
        extent = extent.saturating_add(reach(strides[dim], dim));
    }
    let offset = if offset == DYNAMIC { u.one_of([0, 1, 2, 3, 7]) } else { offset };
    (extent <= 2 * LARGEST as i64).then_some((strides, offset))
}
