//! The inputs on which an unknown dialect is taken to be defined.
//!
//! A lowered program often computes something where the dialect promises nothing, as for a residue that is not reduced.
//! A number in a dialect's type is as a rule a modulus, a size or a width, and values below it are safe in each case.

use std::sync::LazyLock;

use plumbline_generators::Inputs;
use plumbline_ir::adapters::looks_constant;
use plumbline_ir::int::wrap;
use plumbline_ir::{Attr, DYNAMIC, Module, Op, Placement, Type, ValueId};
use regex::Regex;
use rustc_hash::FxHashMap;

/// For a dialect type without a number: the values that nearly every test uses.
const SMALL: i64 = 4;
/// Most inputs give two dynamic dimensions different sizes, and are dropped.
const SURPLUS: usize = 4;
const EXHAUSTIVE: usize = 256;

fn numbers(text: &str) -> impl Iterator<Item = i64> {
    static NUMBER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"-?\b\d+\b").expect("it is part of the source"));
    NUMBER.find_iter(text).map(|number| number.as_str().parse().unwrap_or(i64::MAX))
}

fn is_dialect_type(ty: &Type) -> bool {
    matches!(ty.elem(), Type::Opaque(text) if text.starts_with('!'))
}

/// The least number in a dialect type that leaves more than one value below it.
fn bound(ty: &Type) -> Option<i64> {
    match ty.elem() {
        Type::Opaque(text) if is_dialect_type(ty) => numbers(text).filter(|&number| number > 1).min(),
        _ => None,
    }
}

/// Whether the integers that a constant op holds are all below `bound`.
fn holds_less(op: &Op, bound: i64) -> bool {
    fn all_less(attr: &Attr, bound: i64) -> bool {
        match attr {
            Attr::Dict(entries) => entries.iter().all(|(_, entry)| all_less(entry, bound)),
            // Its type follows the colon, and holds the bound itself.
            Attr::Dialect(..) | Attr::Opaque(..) => {
                let text = attr.to_string();
                numbers(text.split(" : ").next().unwrap_or_default()).all(|number| (0..=bound).contains(&number))
            }
            _ => {
                attr.as_int().into_iter().chain(attr.as_ints().into_iter().flatten()).all(|it| (0..bound).contains(&it))
            }
        }
    }
    op.attrs.iter().map(|(_, attr)| attr).chain(&op.properties).all(|attr| all_less(attr, bound))
}

pub(super) struct Domain {
    /// The least [`bound`] of any type in the program.
    bound: Option<i64>,
}

impl Domain {
    /// `None` if the program itself brings a value into a dialect type that may lie outside its domain.
    pub fn of(program: &Module) -> Option<Domain> {
        let mut definitions = FxHashMap::<ValueId, &Op>::default();
        program.walk(&mut |op| definitions.extend(op.results.iter().map(|result| (result.id, op))));
        let (mut least, mut stays_inside) = (None::<i64>, true);
        program.walk(&mut |op| {
            let values = op.results.iter().chain(op.blocks().flat_map(|block| &block.args));
            least = least.into_iter().chain(values.filter_map(|value| bound(&value.ty))).min();
            let (None, Some(bound)) = (op.kind(), op.results.iter().filter_map(|it| bound(&it.ty)).min()) else {
                return;
            };
            if looks_constant(op) {
                stays_inside &= holds_less(op, bound);
            } else if op.regions.is_empty() && !op.operands.iter().any(|operand| is_dialect_type(&operand.ty)) {
                let mut sources = op.operands.iter().filter_map(|operand| definitions.get(&operand.id));
                stays_inside &= sources.all(|source| looks_constant(source) && holds_less(source, bound));
            }
        });
        stays_inside.then_some(Domain { bound: least })
    }

    /// Up to `count` inputs for the function `name` of `lowered`, whose parameters were `original` before the lowering.
    pub fn inputs(&self, lowered: &Module, name: &str, original: &[Type], count: usize) -> Inputs {
        let parameters = lowered.signature(name).map_or(&[][..], |signature| &signature.inputs);
        let bound_at = |position: usize| match original.get(position) {
            Some(ty) if original.len() == parameters.len() && is_dialect_type(ty) => bound(ty).or(Some(SMALL)),
            // One argument became several, so any of them may stand for a dialect type.
            _ if original.len() != parameters.len() => self.bound.or(Some(SMALL)),
            _ => self.bound,
        };
        let bounds: Vec<Option<i64>> = (0..parameters.len()).map(bound_at).collect();
        let is_dynamic = parameters.iter().any(|ty| ty.element_count().is_none());
        let wanted = if is_dynamic { count * SURPLUS } else { count };
        let mut inputs = plumbline_generators::inputs(lowered, name, &[], 0, wanted, EXHAUSTIVE);
        inputs.exhaustive &= bounds.iter().all(Option::is_none);
        inputs.sets.retain(|set| has_one_dynamic_size(parameters, set));
        for set in &mut inputs.sets {
            *set = set.iter().zip(&bounds).map(|(input, &bound)| below(Placement::split(input).0, bound)).collect();
        }
        inputs
    }

    /// For a report: what the inputs were held to.
    pub fn assumption(&self) -> String {
        let integers = self.bound.map(|bound| {
            format!(" Integers are at least 0 and below the least number in their type, or in any type ({bound}).")
        });
        format!(
            "The program's own dialect is defined on these inputs, as its lowering is. Arguments do not alias, and all \
             dynamic sizes are equal.{}",
            integers.unwrap_or_default()
        )
    }
}

/// Ops often need two sizes to be equal without a lowering that checks it.
fn has_one_dynamic_size(parameters: &[Type], set: &[Attr]) -> bool {
    let mut sizes = parameters.iter().zip(set).flat_map(|(parameter, input)| {
        let given = Placement::split(input).0.ty().and_then(Type::dims).unwrap_or_default();
        parameter
            .dims()
            .unwrap_or_default()
            .iter()
            .zip(given)
            .filter(|(dim, _)| **dim == DYNAMIC)
            .map(|(_, &size)| size)
    });
    sizes.next().is_none_or(|first| first > 0 && sizes.all(|size| size == first))
}

/// Wraps integers around `bound`, so that -1 becomes the largest value that is left.
fn below(input: &Attr, bound: Option<i64>) -> Attr {
    let (Some(bound), Some(ty), Some(bits)) = (bound, input.ty(), input.bits()) else { return input.clone() };
    let (Some(width @ 2..), None) = (ty.width(), ty.float()) else { return input.clone() };
    let inside = |&bits: &u128| {
        let signed = (bits << (128 - width)).cast_signed() >> (128 - width);
        wrap(signed.rem_euclid(bound.into()), width)
    };
    match input {
        Attr::Scalar(bits, ty) => Attr::Scalar(inside(bits), ty.clone()),
        _ => Attr::dense(ty.clone(), bits.iter().map(inside).collect()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn program(constant: i64) -> Module {
        let text = format!(
            r#"func.func @f(%x: !ring.z<7 : i32>) -> !ring.z<7 : i32> {{
              %n = arith.constant {constant} : i32
              %c = "ring.from"(%n) : (i32) -> !ring.z<7 : i32>
              %y = "ring.add"(%x, %c) : (!ring.z<7 : i32>, !ring.z<7 : i32>) -> !ring.z<7 : i32>
              return %y : !ring.z<7 : i32> }}"#
        );
        plumbline_ir::parse(&text).unwrap()
    }

    #[test]
    fn inputs_and_constants_stay_below_the_number_in_their_type() {
        assert!(Domain::of(&program(7)).is_none() && Domain::of(&program(-1)).is_none());
        let (program, lowered) = (program(6), plumbline_ir::parse("func.func @f(%x: i32) { return }").unwrap());
        let inputs = Domain::of(&program).unwrap().inputs(&lowered, "f", &program.signature("f").unwrap().inputs, 200);
        let values: std::collections::BTreeSet<_> = inputs.sets.iter().filter_map(|set| set[0].as_int()).collect();
        assert_eq!(Vec::from_iter(values), [0, 1, 2, 3, 4, 5, 6]);
    }
}
