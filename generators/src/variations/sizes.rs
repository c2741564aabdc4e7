//! Keeps variants small. A pass that is slow on an absurd size, or runs out of memory on one, has no bug.

use plumbline_ir::{Attr, Module, Op, Type, ValueId};
use rustc_hash::FxHashSet;

/// An edit may bring in sizes up to this, and larger ones only if the program had them.
const MODEST: u64 = 128;
/// No pass is slow on this many elements or steps of a loop.
const SMALL: u64 = 1024;

/// A constant that is too long to copy around.
pub(super) fn is_bulky(attr: &Attr) -> bool {
    attr.bits().is_some_and(|bits| bits.len() as u64 > SMALL)
}

fn largest_in(attr: &Attr) -> u64 {
    let of_all = |numbers: &[i64]| numbers.iter().filter_map(|n| n.checked_abs()).max().unwrap_or(0).unsigned_abs();
    match attr {
        Attr::Scalar(..) => of_all(attr.as_int().as_slice()),
        Attr::List(_, numbers) => of_all(numbers),
        Attr::Array(items) => items.iter().map(largest_in).max().unwrap_or(0),
        _ => 0,
    }
}

/// Also of a shape inside a dialect's type.
fn elements(ty: &Type) -> u64 {
    let product =
        |dims: &mut dyn Iterator<Item = i64>| dims.fold(1, |all: u64, dim| all.saturating_mul(dim.max(1) as u64));
    let inner = match ty.elem() {
        Type::Opaque(text) if text.contains('x') => product(
            &mut super::text::tokens(text).iter().filter(|token| token.is_size).filter_map(|size| size.number()),
        ),
        _ => 1,
    };
    product(&mut ty.dims().unwrap_or_default().iter().copied()).saturating_mul(inner)
}

/// The numbers in a program that may count elements or steps.
struct Counts {
    largest: u64,
    /// A folder that takes a negative size for an unsigned one asks for all the memory there is.
    has_negative: bool,
}

/// Where there are no shapes and no regions, an index counts nothing.
fn counts(module: &Module) -> Counts {
    let (mut ops, mut bounds) = (Vec::<&Op>::new(), FxHashSet::<ValueId>::default());
    module.walk(&mut |op| {
        if !op.regions.is_empty() || op.results.iter().any(|result| result.ty == Type::Index) {
            bounds.extend(op.operands.iter().map(|operand| operand.id));
        }
        if !op.is_function() {
            ops.push(op);
        }
    });
    let has_extent = ops.iter().any(|op| !op.regions.is_empty() || op.types().any(|ty| !ty.is_scalar()));
    let (mut sizes, mut constants) = (Vec::new(), Vec::new());
    for op in ops {
        sizes.extend(op.types().map(elements));
        match op.results.as_slice() {
            [result] if op.operands.is_empty() && op.regions.is_empty() => {
                if has_extent && (result.ty == Type::Index || bounds.contains(&result.id)) {
                    constants.extend(op.all_attrs().filter_map(|(_, value)| value.as_int()));
                }
            }
            _ => sizes.extend(op.all_attrs().map(|(_, value)| largest_in(value))),
        }
    }
    let largest = sizes.into_iter().chain(constants.iter().map(|number| number.unsigned_abs())).max().unwrap_or(0);
    Counts { largest, has_negative: constants.iter().any(|&number| number < 0) }
}

pub(super) fn stay_modest(before: &Module, after: &Module) -> bool {
    let (before, after) = (counts(before), counts(after));
    after.largest <= MODEST.max(before.largest) && (before.has_negative || !after.has_negative)
}

/// Whether any pass should be quick on it.
pub fn is_small(module: &Module) -> bool {
    counts(module).largest <= SMALL && cost(module) <= SMALL as usize / 8
}

/// Roughly what it takes to print and read, in ops.
pub fn cost(module: &Module) -> usize {
    const ELEMENTS_PER_OP: usize = 16;
    let mut cost = module.resources.iter().map(|text| text.len() / 256).sum();
    module.walk(&mut |op| {
        cost += 1 + op.all_attrs().filter_map(|(_, value)| value.bits()).map(<[u128]>::len).sum::<usize>()
            / ELEMENTS_PER_OP;
    });
    cost
}
