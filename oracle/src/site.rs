//! The op at which a run stopped, with the operands that it had.

use std::fmt;

use plumbline_ir::{Attr, Op};

use crate::datum::indices;
use crate::{Datum, Output};

/// Larger operands are shown by their type alone.
const MOST_LANES: usize = 8;

#[derive(Clone, Debug, PartialEq)]
pub struct Site {
    name: plumbline_ir::OpName,
    /// Where the op starts in its source, in bytes.
    pub offset: usize,
    operands: Vec<Output>,
    /// The index that an access computes from its operands with an affine map.
    index: Option<Vec<i64>>,
}

impl Site {
    pub(crate) fn is_pure_view(&self) -> bool {
        matches!(self.name, plumbline_ir::OpName::Known(kind) if crate::dialects::is_pure_view(kind))
    }

    pub(crate) fn new(op: &Op, args: &[Datum]) -> Site {
        let operands = op.operands.iter().zip(args).map(|(operand, arg)| Output::new(&operand.ty, arg.clone()));
        Site { name: op.name.clone(), offset: op.offset, operands: operands.collect(), index: mapped_index(op, args) }
    }
}

fn mapped_index(op: &Op, args: &[Datum]) -> Option<Vec<i64>> {
    let memref = args.iter().position(|arg| arg.memref().is_ok())?;
    op.attr("map").and_then(Attr::as_map)?.eval(&indices(&args[memref + 1..]).ok()?)
}

/// Such as `memref.load(memref<2x3xi32>, 1, 3)`.
impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let show = |operand: &Output| match &operand.datum {
            Datum::MemRef(view) if operand.ty.shaped().is_some_and(|shaped| shaped.layout.is_some()) => {
                let layout = Attr::Strided(view.strides.as_slice().into(), view.offset);
                operand.runtime_type().modified(|shaped| shaped.layout = Some(layout)).to_string()
            }
            Datum::MemRef(_) => operand.runtime_type().to_string(),
            Datum::Array(array) if array.lanes.len() > MOST_LANES => operand.runtime_type().to_string(),
            _ => operand.with_shape(),
        };
        let operands: Vec<String> = self.operands.iter().map(show).collect();
        write!(f, "{}({})", Op::named(self.name.clone()).name(), operands.join(", "))?;
        self.index.iter().try_for_each(|index| write!(f, " at index {index:?}"))
    }
}
