//! LLVM's structs, arrays and vectors. A struct is a tuple, and an array of vectors is one array of higher rank.

use plumbline_ir::dialects::llvm::{is_held_as_integer, is_pointer, structure};
use plumbline_ir::int::{mask, signed, wrap};
use plumbline_ir::{Op, Type};

use crate::datum::resolve_dims;
use crate::scalar::float;
use crate::stop::{Result, Stop, Verified, ensure};
use crate::{Array, Datum, Lane, State};

fn is_leaf(ty: &Type) -> bool {
    ty.is_scalar() || is_pointer(ty)
}

pub(super) fn filled(ty: &Type, lane: Lane) -> Result<Datum> {
    match structure(ty) {
        Type::Tuple(fields) => fields.iter().map(|field| filled(field, lane)).collect::<Result<_>>().map(Datum::Tuple),
        ty if is_leaf(ty.elem()) => Datum::filled(&ty, lane),
        ty => Err(Stop::unsupported(ty)),
    }
}

/// The attribute keeps its type from before the conversion: `index`, or a vector of any rank.
pub(super) fn constant(op: &Op) -> Result<Datum> {
    let (value, to) = (op.constant().verified()?, structure(&op.results[0].ty));
    // A complex constant lists its parts.
    if let (Some(parts), Type::Tuple(fields)) = (value.as_array(), &to) {
        ensure(parts.iter().map(|part| part.ty()).eq(fields.iter().map(Some)))?;
        return parts.iter().map(Datum::from_attr).collect::<Result<_>>().map(Datum::Tuple);
    }
    let from = value.ty().filter(|from| from.float() == to.float() || is_held_as_integer(from, &to)).verified()?;
    let (from_width, to_width) = from.width().zip(to.width()).filter(|&(a, b)| a.max(b) <= 128).verified()?;
    let widen = |bits| if from_width == 1 { bits } else { wrap(signed(bits, from_width), to_width) };
    shaped(&to, Datum::from_attr(value)?.lanes().iter().map(|lane| Lane::exact(widen(lane.bits))).collect())
}

/// The lanes in the shape of `ty`, which must hold just as many.
pub(crate) fn shaped(ty: &Type, lanes: Vec<Lane>) -> Result<Datum> {
    ensure(ty.element_count() == Some(lanes.len()) && is_leaf(ty.elem()))?;
    Ok(if ty.shaped().is_none() { lanes[0].into() } else { Array { dims: resolve_dims(ty, &[])?, lanes }.into() })
}

/// The next lanes, as a value of a type that [`structure`] gave.
pub(super) fn assembled(ty: &Type, lanes: &mut impl Iterator<Item = Lane>) -> Result<Datum> {
    match ty {
        Type::Tuple(fields) => {
            fields.iter().map(|field| assembled(field, lanes)).collect::<Result<_>>().map(Datum::Tuple)
        }
        _ => shaped(ty, lanes.take(ty.element_count().verified()?).collect()),
    }
}

/// All the lanes of some values, in order.
pub(crate) fn flattened(values: &[Datum]) -> Result<Vec<Lane>> {
    let mut lanes = Vec::new();
    for value in values {
        match value {
            Datum::Tuple(fields) => lanes.extend(flattened(fields)?),
            Datum::Scalar(_) | Datum::Array(_) => lanes.extend(value.lanes()),
            _ => return Err(Stop::unsupported("a function or a memref among the members of a value")),
        }
    }
    Ok(lanes)
}

/// The types, with each tuple replaced by its members.
pub(super) fn scalar_types(types: &[Type]) -> Vec<Type> {
    types
        .iter()
        .flat_map(|ty| if let Type::Tuple(fields) = ty { scalar_types(fields) } else { vec![ty.clone()] })
        .collect()
}

/// Where the rows at `position` lie among an array's lanes.
fn rows(array: &Array, position: &[i64]) -> Option<std::ops::Range<usize>> {
    let inner = array.dims.get(position.len()..)?;
    let start = array.position(&[position, &vec![0; inner.len()]].concat())?;
    Some(start..start + inner.iter().product::<usize>())
}

pub(crate) fn extract(container: &Datum, position: &[i64]) -> Option<Datum> {
    match (container, position) {
        (_, []) => Some(container.clone()),
        (Datum::Tuple(fields), [index, rest @ ..]) => extract(fields.get(usize::try_from(*index).ok()?)?, rest),
        (Datum::Array(array), _) => {
            let lanes = array.lanes.get(rows(array, position)?)?.to_vec();
            Some(Array { dims: array.dims[position.len()..].to_vec(), lanes }.into())
        }
        _ => None,
    }
}

pub(super) fn insert(container: &Datum, value: &Datum, position: &[i64]) -> Option<Datum> {
    match (container, position) {
        (_, []) => Some(value.clone()),
        (Datum::Tuple(fields), [index, rest @ ..]) => {
            let mut fields = fields.to_vec();
            let field = fields.get_mut(usize::try_from(*index).ok()?)?;
            *field = insert(field, value, rest)?;
            Some(Datum::Tuple(fields.into()))
        }
        (Datum::Array(array), _) => {
            let (rows, mut array) = (rows(array, position)?, Array::clone(array));
            array.lanes.get_mut(rows).filter(|rows| rows.len() == value.lanes().len())?.copy_from_slice(value.lanes());
            Some(array.into())
        }
        _ => None,
    }
}

/// The lane that `position` selects. There is none when it is poison or out of bounds, and the result is then poison.
pub(super) fn selected(vector: &Datum, position: &Datum) -> Result<Option<usize>> {
    let position = position.lane()?;
    if position.state == State::Poison {
        return Ok(None);
    }
    Ok(usize::try_from(position.decided("an index")?).ok().filter(|&at| at < vector.lanes().len()))
}

/// Regroups the bits into elements of another width. The first element holds the lowest bits.
pub(crate) fn bitcast(op: &Op, value: &Datum) -> Result<Datum> {
    let (from, to) = (&op.operands[0].ty, &op.results[0].ty);
    let (old, new) = from.width().zip(to.width()).filter(|&(old, new)| old > 0 && new > 0).verified()?;
    let lanes = value.lanes().iter().map(|&lane| float::bitcast(lane, from.float(), to.float()));
    let lanes: Vec<Lane> = if old % new == 0 {
        let part = |lane: Lane, i| Lane::exact(lane.bits >> (i * new) & mask(new)).given(&[lane]);
        lanes.flat_map(|lane| (0..old / new).map(move |i| part(lane, i))).collect()
    } else {
        let parts: Vec<Lane> = (new % old == 0).then(|| lanes.collect()).verified()?;
        let join =
            |parts: &[Lane]| Lane::exact(parts.iter().rev().fold(0, |bits, part| bits << old | part.bits)).given(parts);
        parts.chunks((new / old) as usize).map(join).collect()
    };
    shaped(to, lanes)
}
