//! Copies of a large program with smaller shapes, which the interpreter can run.
//!
//! Each size is replaced wherever it stands: in types, in the static operands of ops, in affine maps and in `index`
//! constants. Sizes that are products or sums of each other must change together, and the verifier says which those are.

use std::collections::{BTreeMap, BTreeSet};

use arbitrary::Unstructured;
use plumbline_ir::affine::{AffineExpr, AffineMap};
use plumbline_ir::dialects::linalg::Nest;
use plumbline_ir::{Attr, DYNAMIC, Module, Op, Type, verify};

use super::alone;
use crate::constants::{Numbers, constant};
use crate::draw::entropy;

/// The [`work`] that a copy is brought down to, if it can be.
const GOAL: u64 = 8192;
/// A size of 1 would make passes act in other ways.
const LEAST_SIZE: i64 = 2;
/// What a dynamic size counts as.
const OPEN_SIZE: i64 = 4;
/// The search ends when it has verified this many ops.
const MOST_OPS_VERIFIED: usize = 200_000;
/// A size is changed together with one or two of this many others.
const MOST_FOLLOWERS: usize = 12;

/// For each size of the original, that of the copy.
type Sizes = BTreeMap<i64, i64>;

fn product(sizes: &[i64]) -> u64 {
    let size = |&size: &i64| if size == DYNAMIC { OPEN_SIZE } else { size }.unsigned_abs();
    sizes.iter().map(size).fold(1, u64::saturating_mul)
}

/// About how many elements an op and those under it make, or how many points its loop nests have.
pub fn work(op: &Op) -> u64 {
    let mut total = 0u64;
    op.walk(&mut |op| {
        let shapes = || op.operands.iter().map(|value| Nest::extents(&value.ty)).collect::<Vec<_>>();
        let points = Nest::of(op).and_then(|nest| nest.trip_counts(&shapes())).map_or(0, |counts| product(&counts));
        let parameters = op.block(0).into_iter().flat_map(|entry| &entry.args).filter(|_| op.is_function());
        let made = op.results.iter().chain(parameters).filter_map(|value| value.ty.dims()).map(product);
        total = total.saturating_add(made.fold(0, u64::saturating_add).max(points));
    });
    total
}

fn new_size(sizes: &Sizes, size: i64) -> i64 {
    sizes.get(&size).copied().unwrap_or(size)
}

fn new_sizes(sizes: &Sizes, old: &[i64]) -> Vec<i64> {
    old.iter().map(|&size| new_size(sizes, size)).collect()
}

fn new_type(sizes: &Sizes, ty: &Type) -> Type {
    if let Some(signature) = ty.signature() {
        let each = |types: &[Type]| types.iter().map(|ty| new_type(sizes, ty)).collect();
        return Type::function(each(&signature.inputs), each(&signature.results));
    }
    if ty.is_vector() {
        return ty.clone();
    }
    ty.modified(|shaped| {
        shaped.dims = shaped.dims.as_deref().map(|dims| new_sizes(sizes, dims));
        if let Some(Attr::Strided(strides, _)) = &mut shaped.layout {
            *strides = new_sizes(sizes, strides).into();
        }
    })
}

fn resize_expr(sizes: &Sizes, expr: &mut AffineExpr) {
    match expr {
        AffineExpr::Constant(size) => *size = new_size(sizes, *size),
        AffineExpr::Binary(_, lhs, rhs) => [lhs, rhs].into_iter().for_each(|side| resize_expr(sizes, side)),
        _ => {}
    }
}

/// `None` where the attribute stays.
fn new_attr(sizes: &Sizes, op: &Op, name: &str, attr: &Attr) -> Option<Attr> {
    match attr {
        Attr::Type(ty) => Some(Attr::Type(new_type(sizes, ty))),
        Attr::List(Type::I64, old) if name.starts_with("static") => Some(Attr::i64s(&new_sizes(sizes, old))),
        Attr::Scalar(_, Type::Index) if op.constant().is_some() => Some(Attr::index(new_size(sizes, attr.as_int()?))),
        Attr::Map(map) => {
            let mut map = AffineMap::clone(map);
            map.results.iter_mut().for_each(|expr| resize_expr(sizes, expr));
            Some(map.into())
        }
        _ => {
            let ty = Some(new_type(sizes, attr.ty()?)).filter(|ty| Some(ty) != attr.ty())?;
            Some(match (attr.bits(), ty.element_count()?) {
                (Some(bits), count) => Attr::dense(ty, bits.iter().copied().take(count).collect()),
                // Weights that are kept elsewhere.
                (None, _) => constant(&mut Unstructured::new(&entropy(&[], 1024)), &ty, Numbers::Ordinary, 0),
            })
        }
    }
}

fn resized(program: &Module, sizes: &Sizes) -> Module {
    let mut program = program.clone();
    program.walk_mut(&mut |op| {
        let attrs = op.all_attrs().filter_map(|(name, attr)| Some((name.to_owned(), new_attr(sizes, op, name, attr)?)));
        attrs.collect::<Vec<_>>().into_iter().for_each(|(name, attr)| op.set_attr(name, attr));
    });
    for op in &mut program.ops {
        op.walk_values_mut(&mut |value| value.ty = new_type(sizes, &value.ty));
    }
    program
}

/// The ways to make one size smaller: alone, then with others that shrink by the same amount or by the same factor.
fn changes(sizes: &Sizes, lead: i64) -> Vec<Vec<(i64, i64)>> {
    let now = sizes[&lead];
    let factor = [2, 3, 5, 7].into_iter().find(|factor| now % factor == 0 && now > *factor).unwrap_or(2);
    let (first, less) = ((lead, now / factor), now - now / factor);
    let mut followers = Vec::new();
    for (&old, &size) in sizes.iter().rev().filter(|(old, _)| **old != lead).take(MOST_FOLLOWERS) {
        // A window with a stride of 2 moves twice as far as its result.
        let divided = if size % factor == 0 { size / factor } else { 0 };
        let options = [divided, size - less, size - less / 2, size.saturating_sub(less.saturating_mul(2))];
        followers.extend(BTreeSet::from(options).into_iter().filter(|&new| new >= LEAST_SIZE).map(|new| (old, new)));
    }
    let mut changes = vec![vec![first]];
    changes.extend(followers.iter().map(|&follower| vec![first, follower]));
    for (at, &one) in followers.iter().enumerate() {
        changes.extend(followers[..at].iter().filter(|other| other.0 != one.0).map(|&other| vec![first, one, other]));
    }
    changes
}

/// A well-typed copy of the function at `path`, with what it needs. `None` if no size can be made smaller.
pub fn smaller(program: &Module, path: &str) -> Option<Module> {
    let original = alone(program, path);
    let (mut sizes, mut ops) = (Sizes::new(), 0);
    original.walk(&mut |op| {
        let values = op.results.iter().chain(op.blocks().flat_map(|block| &block.args));
        let dims = values.filter(|value| !value.ty.is_vector()).filter_map(|value| value.ty.dims()).flatten();
        sizes.extend(dims.filter(|&&size| size > LEAST_SIZE).map(|&size| (size, size)));
        ops += 1;
    });
    let total = |program: &Module| program.ops.iter().map(work).fold(0, u64::saturating_add);
    let (mut best, mut stuck, mut tries) = (None, BTreeSet::new(), MOST_OPS_VERIFIED / ops.max(1));
    while total(best.as_ref().unwrap_or(&original)) > GOAL && tries > 0 {
        let open = sizes.iter().filter(|(old, size)| **size >= 2 * LEAST_SIZE && !stuck.contains(*old));
        let Some((&lead, _)) = open.max_by_key(|(_, size)| **size) else { break };
        let found = changes(&sizes, lead).into_iter().take(tries).find_map(|change| {
            tries -= 1;
            let sizes: Sizes = sizes.clone().into_iter().chain(change).collect();
            let copy = resized(&original, &sizes);
            verify(&copy).violations.is_empty().then_some((sizes, copy))
        });
        match found {
            Some((smaller, copy)) => (sizes, best) = (smaller, Some(copy)),
            None => _ = stuck.insert(lead),
        }
    }
    best
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_that_are_products_and_sums_of_each_other_shrink_together() {
        let program = plumbline_ir::parse(
            "func.func @f(%x: tensor<300x4096xf32>, %y: tensor<20x4096xf32>) -> tensor<320x32x128xf32> {
               %c = tensor.concat dim(0) %x, %y : (tensor<300x4096xf32>, tensor<20x4096xf32>) -> tensor<320x4096xf32>
               %e = tensor.expand_shape %c [[0], [1, 2]] output_shape [320, 32, 128]
                 : tensor<320x4096xf32> into tensor<320x32x128xf32>
               return %e : tensor<320x32x128xf32> }
             func.func @other() { return }",
        )
        .unwrap();
        let copy = smaller(&program, "f").unwrap();
        assert!(verify(&copy).is_well_typed() && copy.ops.len() == 1 && work(&copy.ops[0]) <= GOAL, "{copy}");
        assert_eq!(smaller(&copy, "f"), None);
    }
}
