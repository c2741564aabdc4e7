//! The inputs that the author of a test or a model had in mind: modest numbers, and sizes that agree.

use std::collections::BTreeSet;

use arbitrary::Unstructured;
use plumbline_ir::{Attr, DYNAMIC, Dense, Op, Placement, Type, signature};

use super::LARGEST;
use crate::constants::{Numbers, constant, literal_type};
use crate::draw::entropy;

/// The first choice for what a signature leaves open, and one that tiles divide.
const USUAL_SIZES: [i64; 2] = [4, 16];
/// How many of the function's own static sizes are tried besides.
const OWN_SIZES: usize = 3;
/// Small whole numbers keep float sums exact. The last two make good divisors, and good indices.
const NUMBERS: [Numbers; 4] = [Numbers::Small, Numbers::Ordinary, Numbers::Between(1, 3), Numbers::Between(0, 1)];

/// The mask that is set below `ends` in every dimension.
fn box_mask(ty: &Type, ends: &[i64]) -> Attr {
    let is_set = |mut position: i64| {
        ty.dims().unwrap_or_default().iter().zip(ends).rev().all(|(&dim, &end)| {
            let index = position % dim;
            position /= dim;
            index < end
        })
    };
    Attr::dense(ty.clone(), (0..ty.element_count().unwrap_or(0) as i64).map(|at| is_set(at).into()).collect())
}

/// Whether it is a mask of several dimensions whose set lanes form no box. Vectorizers make no such mask.
fn is_ragged_mask(input: &Attr) -> bool {
    let Some(Dense { ty, bits, .. }) = input.as_dense() else { return false };
    let (Some(dims @ [_, _, ..]), true) = (ty.dims(), ty.is_vector() && *ty.elem() == Type::I1) else { return false };
    let Some(last) = bits.iter().rposition(|&bit| bit != 0) else { return false };
    let (mut ends, mut rest) = (vec![0; dims.len()], last as i64);
    for (end, &dim) in ends.iter_mut().zip(dims).rev() {
        (*end, rest) = (rest % dim + 1, rest / dim);
    }
    bits.len() > 1 && box_mask(ty, &ends).bits() != Some(bits)
}

/// Whether a pass for real models may never have been meant for the input: it holds a NaN, an infinity, -0, a float so
/// large that a product may overflow, or a mask that is no box.
pub fn is_unusual(input: &Attr) -> bool {
    let contents = Placement::split(input).0;
    let Some((format, lanes)) = contents.ty().and_then(Type::float).zip(contents.bits()) else {
        return is_ragged_mask(contents);
    };
    let large = format.decode(format.infinity().saturating_sub(1)).abs().sqrt().max(16.0);
    let is_special = |value: f64| value.is_nan() || value.abs() > large || (value == 0.0 && value.is_sign_negative());
    lanes.iter().any(|&bits| is_special(format.decode(bits)))
}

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
        let mut own: BTreeSet<i64> = types.iter().filter_map(Type::dims).flatten().copied().collect();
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
            _ if ty.is_vector() && *ty.elem() == Type::I1 => {
                let dims = ty.dims().unwrap_or_default();
                box_mask(ty, &dims.iter().map(|&dim| (dim - 1 - number as i64 % 2).max(1)).collect::<Vec<_>>())
            }
            _ => constant(&mut Unstructured::new(&entropy(&[number, position], 1024)), ty, numbers, 0),
        };
        sets.push((0..).zip(&settled).map(argument).collect());
        spent = total;
    }
    sets
}

#[cfg(test)]
mod tests {
    use plumbline_ir::{parse, parse_attr};

    use super::*;

    #[test]
    fn plain_inputs_are_usual_and_special_floats_and_ragged_masks_are_not() {
        let module = parse("func.func @f(%m: vector<3x4xi1>, %x: tensor<?x5xf32>, %i: index) { return }").unwrap();
        let inputs = plain_inputs(&module.ops[0], 10_000);
        assert!(!inputs.iter().flatten().any(is_unusual));
        assert!(inputs.iter().any(|input| input[1].ty().and_then(Type::dims) == Some(&[5, 5])));
        let unusual = ["dense<[[true, false], [true, true]]> : vector<2x2xi1>", "-0.0 : f32", "1.0e30 : f32"];
        assert!(unusual.iter().all(|text| is_unusual(&parse_attr(text).unwrap())));
    }
}
