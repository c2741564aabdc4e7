//! Steps that move elements about. With layouts, the result's must be the one that Triton infers.

use plumbline_ir::dialects::arith::Arith;
use plumbline_ir::dialects::triton::tt::Tt;
use plumbline_ir::dialects::triton::{Blocked, Layout, layout_of, with_layout};
use plumbline_ir::{Attr, Op, Type, Value};

use super::draft::{Draft, count, dims};
use crate::config::{self, HIGHEST_RANK, MOST_ELEMENTS};
use crate::draw::Draw;

fn reshaped(x: &Value, dims: &[i64], layout: Option<Layout>) -> Type {
    with_layout(&x.ty.with_dims(dims), layout.as_ref())
}

/// The layout of pairs that each lie in one thread.
fn paired(half: &Blocked) -> Layout {
    Layout::Blocked(Blocked {
        size_per_thread: [&half.size_per_thread[..], &[2]].concat(),
        lanes: [&half.lanes[..], &[1]].concat(),
        warps: [&half.warps[..], &[1]].concat(),
        order: [&[half.order.len() as i64], &half.order[..]].concat(),
    })
}

impl Draft<'_, '_> {
    /// Along a new dimension.
    pub fn broadcast(&mut self, x: &Value) -> Option<Value> {
        let (mut dims, size) = (dims(x), self.u.one_of([1, 2, 2, 4, 8, 32]));
        if dims.len() >= HIGHEST_RANK || count(x) * size > MOST_ELEMENTS {
            return None;
        }
        let (axis, parent) = match layout_of(&x.ty) {
            Some(Layout::Slice { dim, parent }) if !parent.depends_on_shape() => (dim, Some(*parent)),
            own => (self.u.below(dims.len() + 1), own.map(|_| Layout::Blocked(self.blocked(dims.len() + 1)))),
        };
        let x = self.out.convert(x, &reshaped(x, &dims, parent.clone().map(|parent| parent.slice(axis))));
        dims.insert(axis, 1);
        let ty = reshaped(&x, &dims, parent);
        let thin = self.out.emit(Op::new(Tt::ExpandDims, &[x]).with_attr("axis", Attr::i32(axis as i64)), ty);
        dims[axis] = size;
        Some(if size == 1 { thin } else { self.out.unary(Tt::Broadcast, &thin, thin.ty.with_dims(&dims)) })
    }

    /// With layouts, no element moves: a linear layout's indices are only written for the other shape.
    fn reshape_to(&mut self, x: &Value, to: &[i64]) -> Option<Value> {
        let from = dims(x);
        let mut bases = match layout_of(&x.ty) {
            None => return Some(self.out.unary(Tt::Reshape, x, x.ty.with_dims(to))),
            Some(_) if !self.gpu.has_linear_layouts() => return None,
            Some(Layout::Linear(bases)) => bases,
            Some(_) => self.linear(&from),
        };
        let x = self.convert_to(x, &Layout::Linear(bases.clone()));
        for basis in bases.iter_mut().flatten() {
            let flat = basis.iter().zip(&from).fold(0, |flat, (index, size)| flat * size + index);
            *basis = (0..to.len()).map(|axis| flat / to[axis + 1..].iter().product::<i64>() % to[axis]).collect();
        }
        Some(self.out.unary(Tt::Reshape, &x, reshaped(&x, to, Some(Layout::Linear(bases)))))
    }

    pub fn reshape(&mut self, x: &Value) -> Option<Value> {
        let rank = self.u.one_by_weight(config::TRITON_RANKS);
        let to = self.spread(count(x), rank);
        if to == dims(x) { None } else { self.reshape_to(x, &to) }
    }

    pub fn transpose(&mut self, x: &Value) -> Option<Value> {
        let order = self.permutation(dims(x).len());
        if order.is_sorted() {
            return None;
        }
        let permuted = |list: &[i64]| Vec::from_iter(order.iter().map(|&dim| list[dim as usize]));
        let (x, layout) = match layout_of(&x.ty) {
            Some(Layout::Linear(mut bases)) => {
                bases.iter_mut().flatten().for_each(|basis| *basis = permuted(basis));
                (x.clone(), Some(Layout::Linear(bases)))
            }
            _ => {
                let (x, blocked) = self.in_blocked(x);
                let renamed = |dim: &i64| order.iter().position(|old| old == dim).unwrap_or(0) as i64;
                let layout = blocked.map(|it| Blocked {
                    size_per_thread: permuted(&it.size_per_thread),
                    lanes: permuted(&it.lanes),
                    warps: permuted(&it.warps),
                    order: it.order.iter().map(renamed).collect(),
                });
                (x, layout.map(Layout::Blocked))
            }
        };
        let ty = reshaped(&x, &permuted(&dims(&x)), layout);
        Some(self.out.emit(Op::new(Tt::Trans, &[x]).with_attr("order", Attr::i32s(&order)), ty))
    }

    pub fn join(&mut self, x: &Value) -> Option<Value> {
        if dims(x).len() >= HIGHEST_RANK || 2 * count(x) > MOST_ELEMENTS {
            return None;
        }
        let (x, blocked) = self.in_blocked(x);
        let (y, ty) = (self.operand(&x.ty), reshaped(&x, &[dims(&x), vec![2]].concat(), blocked.as_ref().map(paired)));
        Some(self.out.emit(Op::new(Tt::Join, &[x, y]), ty))
    }

    pub fn split(&mut self, x: &Value) -> Option<Value> {
        let mut half = dims(x);
        let x = match half.pop()? {
            1 => return None,
            2 if !half.is_empty() => x.clone(),
            _ if half.len() + 2 > HIGHEST_RANK => return None,
            last => {
                half.push(last / 2);
                self.reshape_to(x, &[&half[..], &[2]].concat())?
            }
        };
        let blocked = self.has_layouts.then(|| self.blocked(half.len()));
        let x = self.out.convert(&x, &reshaped(&x, &dims(&x), blocked.as_ref().map(paired)));
        let ty = reshaped(&x, &half, blocked.map(Layout::Blocked));
        let halves = self.out.module.new_values(&[ty.clone(), ty]);
        self.out.ops.push(Op::new(Tt::Split, &[x]).with_results(halves.clone()));
        Some(self.merge(&halves[0], &halves[1]))
    }

    pub fn gather(&mut self, x: &Value) -> Option<Value> {
        let (mut dims, rank) = (dims(x), x.ty.rank()?);
        let (axis, size) = (self.u.below(rank), self.u.one_of([None, None, Some(1), Some(4), Some(16), Some(64)]));
        let choices = dims[axis];
        dims[axis] = size.unwrap_or(choices);
        if dims.iter().product::<i64>() > MOST_ELEMENTS {
            return None;
        }
        // In one layout, the elements may never have to leave their warp.
        let ty = match self.is_addressable(&x.ty) && size.is_none() {
            true => x.ty.with_elem(Type::I32),
            false => self.addressable(&dims, Type::I32),
        };
        let indices = self.load(&ty);
        let indices = self.out.with_constant(Arith::AndI, &indices, choices - 1);
        let op = Op::new(Tt::Gather, &[x.clone(), indices]).with_attr("axis", Attr::i32(axis as i64));
        Some(self.out.emit(op, ty.with_elem(x.ty.elem().clone())))
    }

    pub fn histogram(&mut self, x: &Value) -> Option<Value> {
        let x = if x.ty.rank() == Some(1) { x.clone() } else { self.reshape_to(x, &[count(x)])? };
        let (values, bins) = (self.cast_to(&x, &Type::I32), 1 << self.u.within(1..=7));
        let mut operands = vec![self.out.with_constant(Arith::AndI, &values, bins - 1)];
        let masked = Op::new(Tt::Histogram, &[values.clone(), values.clone()]);
        if self.u.chance(config::MASKED_PERCENT) && !self.spelling.lacks(&masked) {
            operands.push(self.operand(&values.ty.with_elem(Type::I1)));
        }
        let layout = self.has_layouts.then(|| Layout::Blocked(self.blocked(1)));
        Some(self.out.emit(Op::new(Tt::Histogram, &operands), reshaped(&values, &[bins], layout)))
    }
}
