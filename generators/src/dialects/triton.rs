//! `tt` and `ttg` ops appear only in kernels, which `triton` builds whole.

use arbitrary::Unstructured;
use plumbline_ir::dialects::triton::Layout;
use plumbline_ir::dialects::triton::tt::Tt;
use plumbline_ir::dialects::triton::ttg::Ttg;
use plumbline_ir::{Attr, OpKind};

use super::Recipe;
use crate::draw::Draw;

pub(super) fn recipe(op: OpKind) -> Recipe {
    match op {
        OpKind::Tt(Tt::Unsplat) => Recipe::Never,
        OpKind::Tt(_)
        | OpKind::Ttg(Ttg::ConvertLayout | Ttg::LocalAlloc | Ttg::LocalLoad | Ttg::LocalStore | Ttg::MemDescTrans) => {
            Recipe::PartOf(Tt::Func.into())
        }
        _ => Recipe::Never,
    }
}

/// The layout with another rank, order, or number of lanes or warps.
pub(super) fn other_layout(u: &mut Unstructured<'_>, mut layout: Layout) -> Attr {
    let double = |counts: &mut [i64]| counts.iter_mut().take(1).for_each(|count| *count = count.saturating_mul(2));
    match layout.root_mut() {
        Layout::Blocked(blocked) => match u.below(4) {
            0 => double(&mut blocked.lanes),
            1 => double(&mut blocked.warps),
            2 => blocked.order.fill(1),
            _ => double(&mut blocked.size_per_thread),
        },
        Layout::Linear([_, lane, _]) => lane.extend(lane.first().map(|basis| vec![0; basis.len()])),
        Layout::Mma { warps } | Layout::Mfma { warps, .. } => double(warps),
        _ => {}
    }
    if u.chance(20) { layout.slice(0) } else { layout }.to_attr()
}
