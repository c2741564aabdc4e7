//! What mutants need to know about particular dialects.

use arbitrary::Unstructured;
use plumbline_ir::dialects::stablehlo::{self, Record, Stablehlo, precision};
use plumbline_ir::{Attr, Block, Op};

use crate::config::UNUSUAL_NUMBERS;
use crate::draw::Draw;
use crate::mutants::{other_list, other_number};

/// Whether a constant operand of `user` is plain data. Rules look into the others, such as shapes.
pub(crate) fn is_data(constant: &Op, user: &Op) -> bool {
    let sizes_matter = user.kind().and_then(stablehlo::static_kind).is_some();
    super::is_literal(constant) || (constant.is(Stablehlo::Constant) && !sizes_matter)
}

/// Whether the block is valid with nothing but a terminator that hands on outer values.
pub(crate) fn may_only_yield(block: &Block) -> bool {
    block.ops.last().is_some_and(|end| end.is(Stablehlo::Return))
}

/// Another value for an attribute whose form only its dialect knows.
pub(crate) fn other_attr(u: &mut Unstructured<'_>, attr: &Attr) -> Option<Attr> {
    if let Some(record) = Record::read(attr) {
        return Some(other_record(u, record, UNUSUAL_NUMBERS));
    }
    if Some(attr) == precision("DEFAULT").as_ref() { precision("HIGHEST") } else { None }
}

/// Dimension numbers that differ in one field.
fn other_record(u: &mut Unstructured<'_>, mut record: Record, unusual: &[i64]) -> Attr {
    let (at, all) = (u.below(record.fields.len()), record.fields.concat());
    let (is_single, field) = (record.kind.is_single(at), &mut record.fields[at]);
    let (place, borrowed) = (u.below(field.len()), u.any_of(&all).copied().unwrap_or(0));
    match u.below(4) {
        0 if !is_single => field.insert(place, borrowed),
        1 if !field.is_empty() => field[place] = borrowed,
        _ if is_single => field[0] = other_number(u, field[0], unusual),
        _ => other_list(u, field, unusual),
    }
    record.to_attr()
}
