//! Halves one dimension, and all that ops tie to it.

use std::collections::BTreeSet;

use plumbline_ir::dialects::arith::Arith;
use plumbline_ir::dialects::triton::tt::Tt;
use plumbline_ir::dialects::triton::ttg::Ttg;
use plumbline_ir::dialects::triton::{Layout, layout_of, with_layout};
use plumbline_ir::{Attr, Op, OpKind, Type};
use rustc_hash::FxHashMap;

use super::layouts::{map_tensors, tensor_of};
use crate::draft::Draft;
use crate::edits::Edits;

/// An axis of all the tensors that have one shape. So elementwise ops and regions need no ties.
type Dimension = (Vec<i64>, usize);

/// The pairs of dimensions that an op needs to be equal.
fn ties(op: &Op) -> Option<Vec<[Dimension; 2]>> {
    let shapes = op.types().map(|ty| Some(tensor_of(ty).dims()?.to_vec())).collect::<Option<Vec<_>>>()?;
    let kind = if op.is(Ttg::MemDescTrans) { Tt::Trans.into() } else { op.kind()? };
    let (OpKind::Tt(kind), first, last) = (kind, shapes.first()?, shapes.last()?) else { return None };
    let axis = op.int("axis").map_or(usize::MAX, |axis| axis as usize);
    let tie = |from: usize, to: usize| [(first.clone(), from), (last.clone(), to)];
    let longest = |shape: &[i64]| (0..shape.len()).max_by_key(|&dim| shape[dim]).unwrap_or(0);
    Some(match kind {
        Tt::ExpandDims => (0..first.len()).map(|dim| tie(dim, dim + usize::from(dim >= axis))).collect(),
        Tt::Reduce => (0..last.len()).map(|dim| tie(dim + usize::from(dim >= axis), dim)).collect(),
        Tt::Trans => op.ints("order")?.into_iter().enumerate().map(|(to, from)| tie(from as usize, to)).collect(),
        Tt::Broadcast | Tt::Join | Tt::Split | Tt::Gather => {
            (0..first.len()).filter(|&dim| first.get(dim) == last.get(dim)).map(|dim| tie(dim, dim)).collect()
        }
        Tt::Reshape => vec![tie(longest(first), longest(last))],
        Tt::Dot => {
            let second = shapes.get(1)?;
            vec![tie(0, 0), [(first.clone(), 1), (second.clone(), 0)], [(second.clone(), 1), (last.clone(), 1)]]
        }
        _ => Vec::new(),
    })
}

fn tied_to(start: Dimension, ties: &[[Dimension; 2]]) -> BTreeSet<Dimension> {
    let (mut found, mut pending) = (BTreeSet::new(), vec![start]);
    while let Some(next) = pending.pop() {
        if found.insert(next.clone()) {
            pending.extend(ties.iter().filter(|pair| pair.contains(&next)).flatten().cloned());
        }
    }
    found
}

/// A linear layout states the shape too. Lanes and warps that held the other half now hold copies.
fn fit(layout: &mut Layout, dims: &[i64]) {
    match layout {
        Layout::Slice { dim, parent } if *dim <= dims.len() => {
            fit(parent, &[&dims[..*dim], &[i64::MAX], &dims[*dim..]].concat())
        }
        Layout::Linear(bases) => {
            let is_inside = |basis: &Vec<i64>| basis.iter().zip(dims).all(|(index, size)| index < size);
            bases[0].retain(is_inside);
            bases.iter_mut().flatten().filter(|basis| !is_inside(basis)).for_each(|basis| basis.fill(0));
        }
        _ => {}
    }
}

fn halved(ty: &Type, dimensions: &BTreeSet<Dimension>) -> Type {
    let old = ty.dims().unwrap_or_default().to_vec();
    let size =
        |(axis, size): (usize, &i64)| if dimensions.contains(&(old.clone(), axis)) { (size / 2).max(1) } else { *size };
    let dims = Vec::from_iter(old.iter().enumerate().map(size));
    let Some(mut layout) = layout_of(ty) else { return ty.with_dims(&dims) };
    fit(&mut layout, &dims);
    with_layout(&ty.with_dims(&dims), Some(&layout))
}

/// Shrinks the masks that keep indices below `size`, and perhaps the strides that it is a factor of.
fn restate(draft: &mut Draft<'_>, size: i64, with_strides: bool) {
    let mut users = FxHashMap::default();
    draft.module.walk(&mut |op| users.extend(op.operands.iter().map(|operand| (operand.id, op.kind()))));
    draft.module.walk_mut(&mut |op| {
        let (Some(&[bits]), [result]) = (op.constant().and_then(Attr::bits), &op.results[..]) else { return };
        let is_used_by =
            |kind: Arith| *result.ty.elem() == Type::I32 && users.get(&result.id) == Some(&Some(kind.into()));
        let is_mask = is_used_by(Arith::AndI) && bits as i64 == size - 1;
        if is_mask || (with_strides && is_used_by(Arith::MulI) && bits as i64 % size == 0) {
            op.attrs.set("value", Attr::splat(&result.ty, bits / 2));
        }
    });
}

fn halve(draft: &mut Draft<'_>, dimensions: &BTreeSet<Dimension>) {
    map_tensors(draft, |ty| halved(ty, dimensions));
    draft.module.walk_mut(&mut |op| {
        if op.is(Tt::MakeRange)
            && let Some((start, count)) = op.int("start").zip(op.ty("result").and_then(Type::element_count))
        {
            op.attrs.set("end", Attr::i32(start + count as i64));
        }
    });
}

impl Edits<'_> {
    pub(super) fn halved_dimensions(&mut self) {
        let ties = Vec::from_iter(self.base.sites.iter().filter_map(|site| ties(site.op)).flatten());
        let mut done = BTreeSet::new();
        for dims in self.all_types().iter().filter_map(|ty| Some(tensor_of(ty).dims()?.to_vec())) {
            for (axis, &size) in dims.iter().enumerate().filter(|(_, size)| **size > 1) {
                if done.contains(&(dims.clone(), axis)) {
                    continue;
                }
                let dimensions = tied_to((dims.clone(), axis), &ties);
                done.extend(dimensions.iter().cloned());
                for with_strides in [true, false] {
                    let dimensions = dimensions.clone();
                    self.add(("halve", dimensions.clone(), with_strides), move |draft| {
                        restate(draft, size, with_strides);
                        halve(draft, &dimensions);
                        Some(())
                    });
                }
            }
        }
    }
}
