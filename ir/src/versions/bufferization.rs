//! How releases differ in `bufferization`.

use super::Change::Lacks;
use super::When::Before;
use super::{Difference, renamed, row};
use crate::dialects::bufferization::Bufferization::{ToBuffer, ToTensor};
use crate::dialects::memref::tensor_of;
use crate::{Op, Type};

pub(super) fn differences() -> Vec<Difference> {
    vec![
        renamed(ToBuffer, "bufferization.to_memref"),
        row(&[ToTensor], Before(17), Lacks(|op| op.is_set("restrict") || op.is_set("writable"))),
        row(&[ToBuffer], Before(17), Lacks(|op| op.is_set("read_only"))),
        row(&[ToTensor, ToBuffer], Before(20), Lacks(states_own_tensor_type)),
    ]
}

/// The tensor's type used to follow from the memref's, so it had no encoding.
fn states_own_tensor_type(op: &Op) -> bool {
    let find = |test: fn(&Type) -> bool| op.types().find(|ty| test(ty));
    find(Type::is_tensor).zip(find(Type::is_memref)).is_some_and(|(tensor, memref)| {
        tensor.elem() == memref.elem() && tensor.shape_fits(memref) && *tensor != tensor_of(memref)
    })
}
