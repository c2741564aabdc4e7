//! The custom syntax that no format describes.

use super::Vector;
use super::access::minor_identity;
use super::reduce::{ITERATOR, outer_type};
use super::shape::{after_position, value_of};
use crate::parse::{Parser, Result};
use crate::{Attr, Block, Op, Type, Value};

/// `: type, type`, and where the first starts.
fn two_types(parser: &mut Parser<'_>) -> Result<(usize, [Type; 2])> {
    parser.expect(":")?;
    let (at, first) = (parser.offset(), parser.ty()?);
    parser.expect(",")?;
    Ok((at, [first, parser.ty()?]))
}

/// `%v[0, %i] : result from source`. Older releases state the source alone.
pub(super) fn extract(parser: &mut Parser<'_>, op: &mut Op) -> Result<Vec<Type>> {
    op.operands.push(parser.operand()?);
    let (dynamic, position) = parser.mixed_list("[", "]")?;
    op.operands.extend(dynamic);
    op.attrs.set("static_position", position);
    parser.attr_dict(op)?;
    parser.expect(":")?;
    let (at, first) = (parser.offset(), parser.ty()?);
    if parser.eat("from") {
        let source = parser.ty()?;
        return parser.bind(&mut op.operands[..1], &[source], at).map(|()| vec![first]);
    }
    parser.bind(&mut op.operands[..1], std::slice::from_ref(&first), at)?;
    Ok(vec![value_of(&after_position(op).unwrap_or_default(), first.elem())])
}

/// `{traits} %lhs, %rhs, %acc : lhs, rhs into result`, with the iterator types as strings.
pub(super) fn contract(parser: &mut Parser<'_>, op: &mut Op) -> Result<Vec<Type>> {
    let at = parser.offset();
    let Attr::Dict(traits) = parser.attr()? else { return parser.error_at(at, "expected a dictionary") };
    op.attrs = traits;
    if let Some(names) = op.attrs.get("iterator_types").and_then(Attr::as_array) {
        let iterator =
            |name: &Attr| name.as_str().and_then(|name| ITERATOR.encode_keyword(name)).unwrap_or(name.clone());
        op.attrs.set("iterator_types", Attr::array(names.iter().map(iterator)));
    }
    op.operands = parser.operands()?;
    parser.attr_dict(op)?;
    let (at, [lhs, rhs]) = two_types(parser)?;
    parser.expect("into")?;
    let result = parser.ty()?;
    parser.bind(&mut op.operands, &[lhs, rhs, result.clone()], at).map(|()| vec![result])
}

/// `%lhs, %rhs, %acc : lhs, rhs`, where `%acc` is optional.
pub(super) fn outer_product(parser: &mut Parser<'_>, op: &mut Op) -> Result<Vec<Type>> {
    op.operands = parser.operands()?;
    parser.attr_dict(op)?;
    let (at, types) = two_types(parser)?;
    let stated = op.operands.len().min(2);
    parser.bind(&mut op.operands[..stated], &types, at)?;
    outer_type(op).map_or_else(|| parser.error_at(at, "expected two or three operands"), |result| Ok(vec![result]))
}

/// `%mask, %passthru { op } : mask -> results`. The region yields its op's results without saying so.
pub(super) fn mask(parser: &mut Parser<'_>, op: &mut Op) -> Result<Vec<Type>> {
    op.operands = parser.operands()?;
    let mut region = parser.region(Vec::new())?;
    if let [Block { ops, .. }] = region.blocks.as_mut_slice()
        && let [masked] = ops.as_slice()
        && !masked.is_terminator()
    {
        ops.push(Op { offset: masked.offset, ..Op::new(Vector::Yield, &masked.results) });
    }
    op.regions.push(region);
    parser.attr_dict(op)?;
    parser.expect(":")?;
    let (at, mask) = (parser.offset(), parser.ty()?);
    let stated = op.operands.len().min(1);
    parser.bind(&mut op.operands[..stated], &[mask], at)?;
    parser.arrow_types()
}

/// `%base[%i, %j]`.
fn address(parser: &mut Parser<'_>) -> Result<[Vec<Value>; 2]> {
    Ok([vec![parser.operand()?], parser.list("[", "]", Parser::operand)?])
}

fn optional_mask(parser: &mut Parser<'_>) -> Result<Vec<Value>> {
    Ok(if parser.eat(",") { vec![parser.operand()?] } else { Vec::new() })
}

/// Gives a transfer the map that it leaves out. `in_bounds` is filled in as for releases where it is optional.
fn default_map(op: &mut Op, base: &Type, vector: &Type) {
    if let (None, Some(map)) = (op.attrs.get("permutation_map"), minor_identity(base, vector)) {
        op.attrs.set("permutation_map", map.into());
    }
}

/// `%base[%i], %padding, %mask : base, vector`.
pub(super) fn transfer_read(parser: &mut Parser<'_>, op: &mut Op) -> Result<Vec<Type>> {
    let [mut source, indices] = address(parser)?;
    parser.expect(",")?;
    let (padding, mask) = (vec![parser.operand()?], optional_mask(parser)?);
    parser.attr_dict(op)?;
    let (at, [base, vector]) = two_types(parser)?;
    default_map(op, &base, &vector);
    parser.bind(&mut source, &[base], at)?;
    op.set_groups(&[source, indices, padding, mask]);
    Ok(vec![vector])
}

/// `%vector, %base[%i], %mask : vector, base`.
pub(super) fn transfer_write(parser: &mut Parser<'_>, op: &mut Op) -> Result<Vec<Type>> {
    let value = vec![parser.operand()?];
    parser.expect(",")?;
    let ([dest, indices], mask) = (address(parser)?, optional_mask(parser)?);
    parser.attr_dict(op)?;
    let (at, [vector, base]) = two_types(parser)?;
    default_map(op, &base, &vector);
    op.set_groups(&[value, dest, indices, mask]);
    parser.bind(&mut op.operands[..2], &[vector, base.clone()], at)?;
    Ok(if base.is_tensor() { vec![base] } else { Vec::new() })
}
