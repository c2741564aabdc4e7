//! Which values may be bound to the dimensions and symbols of a map.

use rustc_hash::FxHashSet;

use super::{Affine, applications};
use crate::{Definition, Op, Scope, Type, Value};

/// Whether all the values are valid as symbols or, with `as_dimension`, as dimensions. `None` when that depends on an
/// op that plumbline does not know.
fn are_valid(values: &[Value], as_dimension: bool, scope: &Scope<'_>) -> Option<bool> {
    // Any unknown op around may open a new affine scope.
    scope.ancestors().iter().try_for_each(|op| op.kind().map(drop))?;
    let mut pending: Vec<_> = values.iter().map(|value| (value, as_dimension)).collect();
    let mut seen = FxHashSet::default();
    while let Some((value, as_dimension)) = pending.pop() {
        let top_level = scope.owner(value).is_none_or(|owner| owner.def().is_some_and(|def| def.isolated));
        if value.ty != Type::Index {
            return Some(false);
        } else if top_level || !seen.insert((value.id, as_dimension)) {
            continue;
        }
        match scope.definition(value)? {
            Definition::Argument(owner) => {
                let is_index = owner.is(Affine::Parallel)
                    || (owner.is(Affine::For) && owner.block(0)?.args.first() == Some(value));
                if !(as_dimension && is_index) {
                    return Some(false);
                }
            }
            Definition::Result(op) if op.kind()?.name().ends_with(".dim") => {}
            Definition::Result(op) if op.is_pure() => {
                let affine =
                    [Affine::Apply, Affine::DelinearizeIndex, Affine::LinearizeIndex].iter().any(|&kind| op.is(kind));
                pending.extend(op.operands.iter().map(|operand| (operand, as_dimension && affine)));
            }
            Definition::Result(op) => {
                let mut known = true;
                op.walk(&mut |inner| known &= inner.kind().is_some());
                return known.then_some(false);
            }
        }
    }
    Some(true)
}

/// The operands that the op binds to dimensions, and to symbols.
fn bound(op: &Op) -> Option<(Vec<Value>, Vec<Value>)> {
    let (mut dimensions, mut symbols) = (Vec::new(), Vec::new());
    for (map, operands) in applications(op)? {
        let (first, second) = operands.split_at_checked(map.dims)?;
        dimensions.extend_from_slice(first);
        symbols.extend_from_slice(second);
    }
    Some((dimensions, symbols))
}

pub(super) fn dimensions(op: &Op, scope: &Scope<'_>) -> Option<bool> {
    are_valid(&bound(op)?.0, true, scope)
}

pub(super) fn symbols(op: &Op, scope: &Scope<'_>) -> Option<bool> {
    are_valid(&bound(op)?.1, false, scope)
}

pub(super) fn no_dimension_as_symbol(op: &Op, scope: &Scope<'_>) -> Option<bool> {
    let only_dimension =
        |value: &[Value]| are_valid(value, true, scope) == Some(true) && are_valid(value, false, scope) == Some(false);
    Some(!bound(op)?.1.chunks(1).any(only_dimension))
}
