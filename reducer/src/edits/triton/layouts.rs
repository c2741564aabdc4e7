//! Plainer layouts, fewer warps, and no layouts at all.

use plumbline_ir::dialects::triton::kernel::{MODULE_WARPS, WARPS, warps};
use plumbline_ir::dialects::triton::ttg::Ttg;
use plumbline_ir::dialects::triton::{Blocked, Layout, MemDesc, layout_of, with_layout};
use plumbline_ir::{Attr, Type, update_signature};

use crate::draft::Draft;
use crate::edits::Edits;
use crate::{constants, tree};

/// The tensor itself, or the one that a descriptor of shared memory stands for.
pub(super) fn tensor_of(ty: &Type) -> Type {
    MemDesc::read(ty).map_or_else(|| ty.clone(), |descriptor| descriptor.tensor)
}

fn bits(counts: &[i64]) -> u64 {
    counts.iter().map(|count| u64::from(count.checked_ilog2().unwrap_or(0))).sum()
}

fn cost(layout: &Layout) -> u64 {
    let spread = |counts: &[i64]| counts.iter().filter(|&&count| count > 1).count() as u64;
    let disorder = |order: &[i64]| u64::from(!order.iter().rev().is_sorted());
    match layout {
        Layout::Blocked(Blocked { size_per_thread, lanes, warps, order }) => {
            bits(size_per_thread) + spread(lanes) + spread(warps) + bits(warps) + disorder(order)
        }
        Layout::Slice { parent, .. } | Layout::DotOperand { parent, .. } => 4 + cost(parent),
        Layout::Linear(bases) => 24 + bases.iter().flatten().count() as u64,
        Layout::Mma { warps } | Layout::Mfma { warps, .. } => 20 + bits(warps),
        Layout::Swizzled { vec, per_phase, max_phase, order } => {
            bits(&[*vec, *per_phase, *max_phase]) + disorder(order)
        }
    }
}

/// How much harder its layout makes a type to read.
pub(crate) fn layout_cost(ty: &Type) -> u64 {
    layout_of(&tensor_of(ty)).map_or(0, |layout| cost(&layout))
}

/// Gives every tensor another type, in shared memory and in constants too, and drops the conversions left idle.
pub(super) fn map_tensors(draft: &mut Draft<'_>, map: impl Fn(&Type) -> Type) {
    let map = |ty: &Type| match MemDesc::read(ty) {
        Some(MemDesc { tensor, mutable }) => MemDesc { tensor: map(&tensor), mutable }.to_type(),
        None if ty.is_tensor() => map(ty),
        None => ty.clone(),
    };
    draft.module.ops.iter_mut().for_each(|op| op.walk_values_mut(&mut |value| value.ty = map(&value.ty)));
    draft.module.walk_mut(&mut |op| match op.constant().and_then(Attr::as_dense) {
        Some(dense) if dense.is_splat() => {
            op.attrs.set("value", constants::with_lanes(&map(&dense.ty), dense.bits.clone()))
        }
        _ if op.is_function() => update_signature(op),
        _ => {}
    });
    let mut idle = Vec::new();
    tree::retain(&mut draft.module.ops, &mut |op| match (&op.operands[..], &op.results[..]) {
        ([from], [to]) if op.is(Ttg::ConvertLayout) && from.ty == to.ty => {
            idle.push((to.id, from.clone()));
            false
        }
        _ => true,
    });
    draft.substitute(idle);
}

fn map_layouts(draft: &mut Draft<'_>, change: impl Fn(&mut Layout)) {
    map_tensors(draft, |ty| {
        let Some(mut layout) = layout_of(ty) else { return ty.clone() };
        change(&mut layout);
        with_layout(ty, Some(&layout))
    });
}

/// Wherever it stands, as the parent of others too.
fn replace(layout: &mut Layout, old: &Layout, new: &Layout) {
    match layout {
        _ if layout == old => *layout = new.clone(),
        Layout::Slice { parent, .. } | Layout::DotOperand { parent, .. } => replace(parent, old, new),
        _ => {}
    }
}

fn halve_one(counts: &mut [i64]) {
    counts.iter_mut().filter(|count| **count > 1).take(1).for_each(|count| *count /= 2);
}

fn halve_warps(layout: &mut Layout) {
    match layout.root_mut() {
        Layout::Blocked(Blocked { warps, .. }) | Layout::Mma { warps } | Layout::Mfma { warps, .. } => halve_one(warps),
        Layout::Linear([register, _, warp]) => {
            register.extend(warp.pop().filter(|basis| basis.iter().any(|&at| at != 0)))
        }
        _ => {}
    }
}

/// Layouts that are a little plainer, or the plainest.
fn plainer(layout: &Layout) -> Vec<Layout> {
    let mut found = Vec::new();
    if let Some((rank, [lanes, warps])) = layout.rank().zip(layout.threads()) {
        found.push(Layout::Blocked(Blocked::plain(rank, lanes, warps)));
    }
    match layout.clone() {
        Layout::Blocked(mut blocked) => {
            found.push(Layout::Blocked(Blocked { size_per_thread: vec![1; blocked.order.len()], ..blocked.clone() }));
            found.push(Layout::Blocked(Blocked {
                order: (0..blocked.order.len() as i64).rev().collect(),
                ..blocked.clone()
            }));
            halve_one(&mut blocked.size_per_thread);
            found.push(Layout::Blocked(blocked));
        }
        Layout::Swizzled { vec, per_phase, max_phase, order } => {
            for sizes in [[1; 3], [vec / 2, per_phase, max_phase], [vec, 1, max_phase], [vec, per_phase, max_phase / 2]]
            {
                let [vec, per_phase, max_phase] = sizes.map(|size| size.max(1));
                found.push(Layout::Swizzled { vec, per_phase, max_phase, order: order.clone() });
            }
        }
        _ => {}
    }
    found
}

impl Edits<'_> {
    pub(super) fn plainer_layouts(&mut self) {
        let warps = warps(&self.base.case.module);
        // What the compiler also gets wrong in layouts of its own choice can be shown in Python.
        self.add("no-layouts", move |draft| {
            map_tensors(draft, |ty| with_layout(ty, None));
            draft.module.attrs.retain(|name, _| !super::is_launch_attr(name));
            draft.module.attrs.set(WARPS, Attr::i32(warps));
            Some(())
        });
        self.add(("half-warps", warps), move |draft| {
            map_layouts(draft, halve_warps);
            draft.module.attrs.set(MODULE_WARPS, Attr::i32((warps / 2).max(1)));
            Some(())
        });
        let mut layouts = Vec::new();
        for layout in self.all_types().iter().filter_map(|ty| layout_of(&tensor_of(ty))) {
            for layout in [layout.root().clone(), layout] {
                if !layouts.contains(&layout) {
                    layouts.push(layout);
                }
            }
        }
        for old in &layouts {
            // A layout in shared memory has no threads, and a linear one fits only its own shape.
            let fits =
                |new: &&Layout| (new.rank(), new.threads()) == (old.rank(), old.threads()) && !new.depends_on_shape();
            for new in layouts.iter().filter(fits).cloned().chain(plainer(old)).filter(|new| new != old) {
                let old = old.clone();
                self.add(("layout", old.clone(), new.clone()), move |draft| {
                    map_layouts(draft, |layout| replace(layout, &old, &new));
                    Some(())
                });
            }
        }
    }
}
