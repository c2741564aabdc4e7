//! Where lowered code meets code that is not: at casts, at the entry function, and at functions without a body.

use plumbline_ir::dialects::llvm::{is_held_as_integer, is_pointer, signature, structure};
use plumbline_ir::source_signature::C_INTERFACE;
use plumbline_ir::{Op, Signature, Type};

use super::aggregates::{assembled, flattened, scalar_types, shaped};
use super::descriptors::{self, are_words, has_descriptor, word_count};
use crate::datum::lanewise;
use crate::machine::Machine;
use crate::scalar::float::bitcast;
use crate::stop::{Result, Stop, Verified};
use crate::{Datum, Lane};

fn other_signature() -> Stop {
    Stop::unsupported("a signature that was lowered in another way")
}

/// A value as another type that holds the same lanes: `index` and `i64`, a vector of rank 0 and one of size 1, a vector
/// of higher rank and an array of vectors, a complex number and a struct of its parts.
fn same_lanes(value: &Datum, from: &Type, to: &Type) -> Option<Datum> {
    if is_held_as_integer(from, to) || is_held_as_integer(to, from) {
        let bits = lanewise(std::slice::from_ref(value), |[lane]| Ok(bitcast(lane, from.float(), to.float()))).ok()?;
        return same_lanes(&bits, &from.with_elem(to.elem().clone()), to);
    }
    let form = |ty: &Type| (ty.width(), ty.float(), ty.container());
    let is_unit = |ty: &Type| ty.is_vector() && matches!(ty.dims(), Some([] | [1]));
    let parts = |format| Type::Tuple(vec![Type::Float(format); 2].into());
    match (value, from, to) {
        (Datum::Scalar(lane), &Type::Complex(format), _) if *to == parts(format) => {
            return Some(Datum::Tuple(lane.parts(format).map(Datum::from).into()));
        }
        (Datum::Tuple(fields), _, &Type::Complex(format)) if *from == parts(format) => {
            return Some(Lane::from_parts(format, [fields.first()?.lane().ok()?, fields.get(1)?.lane().ok()?]).into());
        }
        _ => {}
    }
    match value {
        Datum::Function(_) => Some(value.clone()),
        _ if from == to => Some(value.clone()),
        _ if from.width().is_none() || form(from) != form(to) => None,
        _ if from.dims() == to.dims() => Some(value.clone()),
        _ if is_unit(from) && is_unit(to) => shaped(to, value.lanes().to_vec()).ok(),
        _ => None,
    }
}

/// `builtin.unrealized_conversion_cast` between a type and what it is lowered to. `None` for any other pair.
pub(in crate::dialects) fn conversion_cast(m: &mut Machine<'_>, op: &Op, args: &[Datum]) -> Result<Option<Datum>> {
    let [result] = &op.results[..] else { return Ok(None) };
    let from: Vec<Type> = op.operands.iter().map(|operand| structure(&operand.ty)).collect();
    let to = structure(&result.ty);
    match &from[..] {
        [memref] if memref.is_memref() && are_words(memref, &scalar_types(std::slice::from_ref(&to))) => {
            assembled(&to, &mut descriptors::words(m, memref, &args[0])?.into_iter()).map(Some)
        }
        _ if to.is_memref() && are_words(&to, &scalar_types(&from)) => {
            match descriptors::view(m, &to, &flattened(args)?) {
                Err(Stop::Undefined(_) | Stop::UsesPoison(_)) => Err(Stop::Unclear("a cast descriptor is not valid")),
                view => Ok(Some(view?.into())),
            }
        }
        [from] => Ok(same_lanes(&args[0], from, &to)),
        _ => Ok(None),
    }
}

/// The lowered types of each argument. A descriptor is passed word by word, or else as one pointer.
fn grouped<'t>(source: &[Type], mut lowered: &'t [Type]) -> Result<Vec<&'t [Type]>> {
    let is_spread = source.len() != lowered.len();
    let mut groups = Vec::new();
    for ty in source {
        let count = if is_spread && has_descriptor(ty) { word_count(ty) } else { 1 };
        let (group, rest) = lowered.split_at_checked(count).ok_or_else(other_signature)?;
        if has_descriptor(ty) && !(if is_spread { are_words(ty, group) } else { is_pointer(&group[0]) }) {
            return Err(other_signature());
        }
        groups.push(group);
        lowered = rest;
    }
    if lowered.is_empty() { Ok(groups) } else { Err(other_signature()) }
}

/// The lowered type of each result. Several are packed into a struct.
fn result_types(source: &Signature, lowered: &Signature) -> Result<Vec<Type>> {
    match (source.results.len(), &lowered.results[..]) {
        (count @ 2.., [Type::Tuple(fields)]) if fields.len() == count => Ok(fields.to_vec()),
        (0, []) | (1, [_]) => Ok(lowered.results.clone()),
        _ => Err(other_signature()),
    }
}

fn takes_addresses(function: &Op) -> bool {
    function.symbol().is_some_and(|name| name.starts_with(C_INTERFACE))
}

/// Calls a lowered function with the arguments of its `source` signature, and gives the results of that.
pub(crate) fn call_lowered(
    m: &mut Machine<'_>,
    function: &Op,
    source: &Signature,
    args: &[Datum],
) -> Result<Vec<Datum>> {
    let lowered = signature(function).verified()?;
    if takes_addresses(function) {
        return Err(other_signature());
    }
    let (mut passed, types) = (Vec::new(), result_types(source, &lowered)?);
    for ((ty, arg), group) in source.inputs.iter().zip(args).zip(grouped(&source.inputs, &lowered.inputs)?) {
        match group {
            [lowered] if !has_descriptor(ty) => passed.push(same_lanes(arg, ty, lowered).ok_or_else(other_signature)?),
            [_] => passed.push(descriptors::words(m, ty, arg)?[1].into()),
            _ => passed.extend(descriptors::words(m, ty, arg)?.into_iter().map(Datum::from)),
        }
    }
    let mut results = m.call(function, passed)?;
    if let (2.., [Datum::Tuple(fields)]) = (types.len(), &results[..]) {
        results = fields.to_vec();
    }
    let raise = |((ty, lowered), result)| raised(m, ty, std::slice::from_ref(lowered), std::slice::from_ref(result));
    source.results.iter().zip(&types).zip(&results).map(raise).collect()
}

/// The value of type `ty` that some lowered values stand for.
fn raised(m: &mut Machine<'_>, ty: &Type, lowered: &[Type], values: &[Datum]) -> Result<Datum> {
    match (lowered, values) {
        ([lowered], [value]) if !has_descriptor(ty) => same_lanes(value, lowered, ty).ok_or_else(other_signature),
        ([pointer], [value]) if is_pointer(pointer) => descriptors::bare_view(m, ty, value.lane()?).map(Datum::from),
        _ if are_words(ty, &scalar_types(lowered)) => descriptors::view(m, ty, &flattened(values)?).map(Datum::from),
        _ => Err(other_signature()),
    }
}

/// Serves a call of a lowered function without a body by `serve`, which has its `source` signature.
pub(crate) fn serve_lowered(
    m: &mut Machine<'_>,
    function: &Op,
    source: &Signature,
    mut args: &[Datum],
    serve: impl FnOnce(&mut Machine<'_>, &[Datum]) -> Result<Vec<Datum>>,
) -> Result<Vec<Datum>> {
    let lowered = signature(function).verified()?;
    let (mut passed, types) = (Vec::new(), result_types(source, &lowered)?);
    for (ty, group) in source.inputs.iter().zip(grouped(&source.inputs, &lowered.inputs)?) {
        let values;
        (values, args) = args.split_at_checked(group.len()).verified()?;
        passed.push(if has_descriptor(ty) && takes_addresses(function) {
            let words = descriptors::words_at(m, values[0].lane()?, word_count(ty))?;
            descriptors::view(m, ty, &words)?.into()
        } else {
            raised(m, ty, group, values)?
        });
    }
    let results = serve(m, &passed)?;
    let lower = |((result, ty), lowered)| same_lanes(result, ty, lowered).ok_or_else(other_signature);
    let results = results.iter().zip(&source.results).zip(&types).map(lower).collect::<Result<Vec<_>>>()?;
    Ok(if results.len() > 1 { vec![Datum::Tuple(results.into())] } else { results })
}
