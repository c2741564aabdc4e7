//! How releases differ in `tt` and `ttg`. Triton's version is `100 * major + minor`: 3.2.0 is 302.

use super::Change::{Lacks, NoRule};
use super::When::Before;
use super::{Difference, row};
use crate::dialects::triton::tt::Tt;
use crate::{Attr, Dialect, Op};

pub(super) fn differences() -> Vec<Difference> {
    let every_op = [Dialect::Tt.ops(), Dialect::Ttg.ops()].concat();
    let mut rows = vec![
        row(&every_op, Before(u32::MAX), Lacks(has_stray_encodings)),
        row(&[Tt::Histogram], Before(305), Lacks(|op| op.operands.len() > 1)),
    ];
    // Old releases held only some layouts to these, and stated them for none of the others.
    rows.extend(["layout-rank", "layout-threads", "described"].map(|rule| row(&every_op, Before(305), NoRule(rule))));
    rows
}

/// Either all of an op's tensors have layouts or none has. Triton leaves anything else unchecked on purpose, because
/// its own conversions pass through such states.
fn has_stray_encodings(op: &Op) -> bool {
    let encodings = Vec::from_iter(op.types().filter(|ty| ty.is_tensor()).map(|ty| ty.encoding()));
    let is_layout = |encoding: &Option<&Attr>| matches!(encoding, Some(Attr::Dialect(..)));
    !encodings.iter().all(is_layout) && !encodings.iter().all(Option::is_none)
}
