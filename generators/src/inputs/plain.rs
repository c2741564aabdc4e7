//! The inputs that the author of a test or a model had in mind: modest numbers, and sizes that agree.

use std::collections::BTreeSet;

use arbitrary::Unstructured;
use plumbline_ir::{Attr, DYNAMIC, Op, Type, signature};

use super::LARGEST;
use crate::constants::{Numbers, constant, literal_type};
use crate::draw::entropy;

/// The first choice for what a signature leaves open, and one that tiles divide.
const USUAL_SIZES: [i64; 2] = [4, 16];
/// How many of the function's own static sizes are tried besides.
const OWN_SIZES: usize = 3;
/// Small whole numbers keep float sums exact. The last two make good divisors, and good indices.
const NUMBERS: [Numbers; 4] = [Numbers::Small, Numbers::Ordinary, Numbers::Between(1, 3), Numbers::Between(0, 1)];

/// Inputs of about `lanes` elements in all, or one that is larger. None for a function of integer and float scalars,
/// which needs no such help, nor for one with an argument of a rarer type.
pub fn plain_inputs(function: &Op, lanes: usize) -> Vec<Vec<Attr>> {
    let types = signature(function).map_or(&[][..], |signature| &signature.inputs);
    let is_plain = |ty: &Type| {
        let is_ranked = ty.shaped().is_none_or(|shaped| shaped.dims.is_some());
        is_ranked && !ty.is_scalable() && ty.elem().is_scalar() && ty.width().is_some_and(|it| (1..=128).contains(&it))
    };
    let has_index = types.contains(&Type::Index);
    if !types.iter().all(is_plain) || !(has_index || types.iter().any(|ty| ty.shaped().is_some())) {
        return Vec::new();
    }
    let mut sizes = vec![USUAL_SIZES[0]];
    if has_index || types.iter().any(|ty| ty.element_count().is_none()) {
        let mut own = BTreeSet::new();
        function.walk(&mut |op| own.extend(op.types().filter_map(Type::dims).flatten().copied()));
        own.retain(|size| *size > 1 && !USUAL_SIZES.contains(size));
        sizes.extend(USUAL_SIZES[1..].iter().copied().chain(own.into_iter().take(OWN_SIZES)));
    }
    // An index is a size, an offset or a step.
    let indices = |size: i64| if has_index { vec![size, 0, 1] } else { vec![size] };
    let shapes = sizes.iter().flat_map(|&size| indices(size).into_iter().map(move |index| (size, index, NUMBERS[0])));
    let contents = NUMBERS[1..].iter().map(|&numbers| (sizes[0], sizes[0], numbers));
    let (mut sets, mut spent) = (Vec::new(), 0usize);
    for (number, (size, index, numbers)) in (0..).zip(shapes.chain(contents)) {
        let settled = |ty: &Type| {
            let dims = ty.dims().unwrap_or_default().iter().map(|&dim| if dim == DYNAMIC { size } else { dim });
            literal_type(ty, &dims.collect::<Vec<_>>())
        };
        let settled: Vec<Type> = types.iter().map(settled).collect();
        let counts = || settled.iter().map(|ty| ty.element_count().unwrap_or(usize::MAX));
        let total = counts().fold(spent, usize::saturating_add);
        if counts().any(|count| count > LARGEST) || (total > lanes && !sets.is_empty()) {
            continue;
        }
        let argument = |(position, ty): (u64, &Type)| match ty {
            Type::Index => Attr::index(index),
            _ => constant(&mut Unstructured::new(&entropy(&[number, position], 1024)), ty, numbers, 0),
        };
        sets.push((0..).zip(&settled).map(argument).collect());
        spent = total;
    }
    sets
}
