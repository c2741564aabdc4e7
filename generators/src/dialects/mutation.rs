//! What mutants need to know about particular dialects.

use arbitrary::Unstructured;
use plumbline_ir::dialects::stablehlo::{self, Record, Stablehlo, precision};
use plumbline_ir::dialects::triton::tt::Tt;
use plumbline_ir::dialects::triton::{Layout, kernel};
use plumbline_ir::{Attr, Block, Dialect, Module, Op, OpKind, Value};

use crate::Program;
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

/// Whether a hole in the rules of this op of a kernel is its compiler's own. Triton only links in the other dialects.
pub(crate) fn is_verified_by_its_compiler(op: OpKind, program: &Module) -> bool {
    kernel::entry(program).is_none() || matches!(op.dialect(), Dialect::Tt | Dialect::Ttg)
}

/// A function around one op of `program`, that the program's compiler can read.
pub(crate) fn entry_around(program: &Module, mut block: Block, results: &[Value]) -> Op {
    if kernel::entry(program).is_none() {
        return super::straight_entry(block, results);
    }
    block.ops.push(Op::new(Tt::Return, &[]));
    kernel::kernel(Program::ENTRY, block)
}

/// Another encoding, if this one is a layout.
pub(crate) fn other_encoding(u: &mut Unstructured<'_>, encoding: Option<&Attr>) -> Option<Attr> {
    Layout::read(encoding?).map(|layout| super::triton::other_layout(u, layout))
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
