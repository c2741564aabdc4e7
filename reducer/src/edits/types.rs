//! Edits of types. Each changes all the types of one form at once, since ops tie their types together.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use plumbline_ir::affine::AffineExpr;
use plumbline_ir::decl::{AttrKind, SEGMENT_SIZES};
use plumbline_ir::{Attr, Op, Shaped, Type, int, update_signature};

use super::Edits;
use super::tosa::follow_shapes;
use crate::draft::Draft;
use crate::{constants, tree};

/// How many lanes are tried when only one is kept.
const LANES: usize = 16;

#[derive(Clone, Debug, Hash)]
pub(super) enum Change {
    /// Vectors and tensors become the lane at this position.
    Lane(usize),
    /// Dimensions of one size become shorter, keeping the elements from `start` on. `place` is a rank and an axis.
    Crop {
        from: i64,
        to: i64,
        start: i64,
        place: Option<(usize, usize)>,
    },
    /// Dimensions of each of these sizes become the shorter one beside it, keeping their first elements.
    Resize(Vec<(i64, i64)>),
    /// The types of this rank lose this axis, where its size is 1.
    Squeeze {
        rank: usize,
        axis: usize,
    },
    Element {
        from: Type,
        to: Type,
    },
    NoEncoding,
    NoLayout,
    NoSpace,
}

impl Edits<'_> {
    pub(super) fn all_types(&self) -> Vec<Type> {
        let mut seen = rustc_hash::FxHashSet::default();
        let values = self
            .base
            .sites
            .iter()
            .flat_map(|site| site.op.blocks().flat_map(|block| &block.args).chain(&site.op.results));
        let inputs = self.base.inputs.iter().flatten().filter_map(|(_, input)| input.ty());
        values.map(|value| &value.ty).chain(inputs).filter(|ty| seen.insert(*ty)).cloned().collect()
    }

    fn change(&mut self, change: Change) {
        self.add(change.clone(), move |draft| retype(draft, &change));
    }

    /// A change of sizes: in types alone, and also where ops state them as numbers.
    pub(super) fn restating(&mut self, change: Change) {
        let stated = change.clone();
        self.add((&change, "stated"), move |draft| {
            draft.module.walk_mut(&mut |op| restate(op, |size| stated.size(size)));
            retype(draft, &stated)?;
            follow_shapes(draft);
            Some(())
        });
        self.change(change);
    }

    pub(super) fn shapes(&mut self) {
        let types: Vec<Type> = self.all_types().into_iter().filter(|ty| ty.shaped().is_some()).collect();
        if types.is_empty() {
            return;
        }
        let lanes = types.iter().filter_map(Type::element_count).max().unwrap_or(0).clamp(1, LANES);
        (0..lanes).for_each(|lane| self.change(Change::Lane(lane)));
        self.add("static", make_static);
        self.change(Change::NoEncoding);
        // A kernel's buffers need their memory spaces and tilings.
        if !self.base.case.module.has_kernel() {
            self.change(Change::NoLayout);
            self.change(Change::NoSpace);
        }
        let mut sizes = BTreeSet::new();
        for dims in types.iter().filter_map(Type::dims) {
            sizes.extend(
                dims.iter().enumerate().flat_map(|(axis, &size)| [(None, size), (Some((dims.len(), axis)), size)]),
            );
        }
        for (place, from) in sizes {
            if let (Some((rank, axis)), 1) = (place, from) {
                self.change(Change::Squeeze { rank, axis });
            }
            for (to, start) in crops(from) {
                let change = Change::Crop { from, to, start, place };
                if start == 0 { self.restating(change) } else { self.change(change) }
            }
        }
    }

    pub(super) fn element_types(&mut self) {
        let mut seen = rustc_hash::FxHashSet::default();
        for from in self.all_types().iter().map(Type::elem).filter(|elem| seen.insert((*elem).clone())) {
            let plainer = match *from {
                Type::Int(width, sign) if width > 1 => [32, 8, 64].map(|width| Type::Int(width, sign)).to_vec(),
                Type::Float(_) => vec![Type::F32, Type::F64],
                _ => Vec::new(),
            };
            for to in plainer.into_iter().take_while(|to| to != from) {
                self.change(Change::Element { from: from.clone(), to });
            }
        }
    }
}

/// The shorter sizes to try for a dimension, each with the position of the first element kept.
fn crops(size: i64) -> Vec<(i64, i64)> {
    if size <= 1 {
        return if size == 0 { vec![(1, 0)] } else { Vec::new() };
    }
    let singles = (0..size.min(4)).map(|start| (1, start));
    let runs = [2, size / 2].into_iter().filter(|&to| 1 < to && to < size).flat_map(|to| [(to, 0), (to, size - to)]);
    singles.chain(runs).collect()
}

impl Change {
    fn ty(&self, ty: &Type) -> Type {
        if let Some(signature) = ty.signature() {
            let each = |types: &[Type]| types.iter().map(|ty| self.ty(ty)).collect();
            return Type::function(each(&signature.inputs), each(&signature.results));
        }
        let clear = |part: fn(&mut Shaped) -> &mut Option<Attr>| ty.modified(|shaped| *part(shaped) = None);
        match (self, ty.dims()) {
            (Change::Lane(_), _) if !ty.is_memref() => ty.elem().clone(),
            (Change::Crop { .. } | Change::Resize(_), Some(dims)) => {
                let size = |(axis, &size)| self.kept(dims, axis).map_or(size, |kept| kept.end - kept.start);
                let resized = ty.with_dims(&dims.iter().enumerate().map(size).collect::<Vec<_>>());
                resized.modified(|shaped| {
                    if let (Change::Resize(_), Some(Attr::Strided(strides, _))) = (self, &mut shaped.layout) {
                        *strides = strides.iter().map(|&stride| self.size(stride)).collect();
                    }
                })
            }
            (&Change::Squeeze { rank, axis }, Some(dims)) if dims.len() == rank && dims[axis] == 1 => {
                ty.with_dims(&[&dims[..axis], &dims[axis + 1..]].concat())
            }
            (Change::Element { from, to }, _) if ty.elem() == from => ty.with_elem(to.clone()),
            (Change::NoEncoding, _) => clear(|shaped| &mut shaped.encoding),
            (Change::NoLayout, _) => clear(|shaped| &mut shaped.layout),
            (Change::NoSpace, _) => clear(|shaped| &mut shaped.space),
            _ => ty.clone(),
        }
    }

    /// What becomes of a size.
    fn size(&self, size: i64) -> i64 {
        match *self {
            Change::Crop { from, to, .. } if size == from => to,
            Change::Resize(ref sizes) => sizes.iter().find(|pair| pair.0 == size).map_or(size, |pair| pair.1),
            _ => size,
        }
    }

    /// The positions that are left along an axis, if it changes.
    fn kept(&self, dims: &[i64], axis: usize) -> Option<Range<i64>> {
        match (self, self.size(dims[axis])) {
            (_, size) if size == dims[axis] => None,
            (&Change::Crop { place: Some(place), .. }, _) if place != (dims.len(), axis) => None,
            (&Change::Crop { start, .. }, size) => Some(start..start + size),
            (_, size) => Some(0..size),
        }
    }

    fn attr(&self, attr: &Attr) -> Option<Attr> {
        if let Attr::Type(ty) = attr {
            return Some(Attr::Type(self.ty(ty)));
        }
        let (old, lanes) = (attr.ty()?, attr.bits()?);
        let new = Some(self.ty(old)).filter(|new| new != old)?;
        let lanes = match *self {
            // An empty constant has no lane to keep.
            _ if lanes.is_empty() => vec![0],
            Change::Lane(lane) => vec![lanes[lane % lanes.len()]],
            Change::Element { .. } => lanes.iter().map(|&bits| convert(bits, old, &new)).collect::<Option<_>>()?,
            Change::Crop { .. } | Change::Resize(_) if lanes.len() > 1 => {
                let (dims, mut positions) = (old.dims()?, vec![0]);
                for (axis, &size) in dims.iter().enumerate() {
                    let kept = self.kept(dims, axis).unwrap_or(0..size);
                    positions = positions.iter().flat_map(|row| kept.clone().map(move |i| row * size + i)).collect();
                }
                positions.into_iter().map(|position| lanes.get(position as usize).copied()).collect::<Option<_>>()?
            }
            _ => lanes.to_vec(),
        };
        Some(constants::with_lanes(&new, lanes))
    }
}

/// The lane of `to` that plays the same part: bugs live at the ends of a range, so those stay the ends.
fn convert(bits: u128, from: &Type, to: &Type) -> Option<u128> {
    if let Some((from, to)) = from.float().zip(to.float()) {
        return Some(to.encode(from.decode(bits)));
    }
    let (from, to) = (from.width()?, to.width()?);
    let value = int::signed(bits, from);
    let ends = [int::min_signed, int::max_signed].map(|end| (value.wrapping_sub(end(from)), end(to)));
    let near = ends.into_iter().find(|(distance, _)| from > 3 && distance.unsigned_abs() <= 1);
    Some(int::wrap(near.map_or(value, |(distance, end)| end.wrapping_add(distance)), to))
}

fn retype(draft: &mut Draft<'_>, change: &Change) -> Option<()> {
    draft.inputs.values_mut().for_each(|input| *input = change.attr(input).unwrap_or_else(|| input.clone()));
    map_values(draft, |_, ty| change.ty(ty));
    draft.module.walk_mut(&mut |op| {
        let follows_types = |name: &str| {
            let declared = op.def().and_then(|def| def.attr_def(name));
            declared.map_or(op.kind().is_none(), |attr| matches!(attr.kind, AttrKind::Such(..) | AttrKind::Type))
        };
        let is_shape = op.results.iter().any(|result| matches!(result.ty, Type::TosaShape(_)));
        let attrs = op.all_attrs().filter(|(name, _)| !is_shape && follows_types(name));
        let changed: Vec<_> = attrs.filter_map(|(name, attr)| Some((name.to_owned(), change.attr(attr)?))).collect();
        changed.into_iter().for_each(|(name, attr)| op.set_attr(name, attr));
    });
    Some(())
}

/// Gives each value a new type, and drops the conversions that have nothing left to convert.
pub(super) fn map_values(draft: &mut Draft<'_>, map: impl Fn(plumbline_ir::ValueId, &Type) -> Type) {
    let mut idle = Vec::new();
    tree::retain(&mut draft.module.ops, &mut |op| {
        let ([input], [output]) = (&op.operands[..], &op.results[..]) else { return true };
        let ty = map(input.id, &input.ty);
        let stays = input.ty == output.ty || ty != map(output.id, &output.ty) || !op.regions.is_empty();
        idle.extend((!stays).then(|| (output.id, input.clone())));
        stays
    });
    draft.substitute(idle);
    draft.module.ops.iter_mut().for_each(|op| op.walk_values_mut(&mut |value| value.ty = map(value.id, &value.ty)));
}

/// Gives each value the shape that it had when the case ran. If it never ran, unknown sizes become 2.
fn make_static(draft: &mut Draft<'_>) -> Option<()> {
    let base = draft.base;
    map_values(draft, |id, ty| {
        let seen = base.observed.get(&id).and_then(|value| value.ty()?.dims());
        let guessed = || Some(ty.dims()?.iter().map(|&dim| if dim < 0 { 2 } else { dim }).collect());
        seen.map(<[i64]>::to_vec).or_else(guessed).map_or_else(|| ty.clone(), |dims| ty.with_dims(&dims))
    });
    draft.module.walk_mut(&mut |op| {
        if op.is_function() {
            update_signature(op);
        }
        for group in ["dynamicSizes", "dynamicExtents", "dynamic_sizes"] {
            for position in op.range(group).rev() {
                tree::remove_operand(op, position);
            }
        }
    });
    Some(())
}

/// Changes a size where an op states it as a number: in a list, a shape, a bound or an index constant.
fn restate(op: &mut Op, swap: impl Fn(i64) -> i64 + Copy) {
    let counts = op.attrs.remove(SEGMENT_SIZES);
    for attr in op.attrs.values_mut() {
        if let Attr::List(_, sizes) = attr {
            *sizes = sizes.iter().copied().map(swap).collect();
        } else if let Attr::Map(map) = attr {
            for bound in &mut Arc::make_mut(map).results {
                if let AffineExpr::Constant(size) = bound {
                    *size = swap(*size);
                }
            }
        } else if let Some((ty, lanes)) = attr.ty().filter(|ty| *ty.elem() == Type::Index).zip(attr.bits()) {
            *attr = constants::with_lanes(ty, lanes.iter().map(|&bits| u128::from(swap(bits as i64) as u64)).collect());
        }
    }
    counts.into_iter().for_each(|counts| op.attrs.set(SEGMENT_SIZES, counts));
}
