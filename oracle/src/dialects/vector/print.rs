//! `vector.print`, in the format that its lowerings print.

use plumbline_ir::{Attr, Op, Type};

use crate::effects::Trace;
use crate::machine::Machine;
use crate::stop::{Result, Verified};
use crate::{Datum, Lane};

pub(super) fn print(m: &mut Machine<'_>, op: &Op, args: &[Datum]) -> Result<()> {
    if let Some(text) = op.attr("stringLiteral").and_then(Attr::as_str) {
        return m.trace.text(text);
    }
    if let Some((value, operand)) = args.first().zip(op.operands.first()) {
        m.spend(value.lanes().len())?;
        // A vector of rank 0 is printed like one of size 1.
        let dims = if operand.ty.is_vector() && value.dims().is_empty() { &[1] } else { value.dims() };
        rows(&mut m.trace, value.lanes(), dims, operand.ty.elem())?;
    }
    m.trace.text(match op.keyword("punctuation").verified()? {
        "newline" => "\n",
        "comma" => ", ",
        "open" => "( ",
        "close" => " )",
        _ => "",
    })
}

fn rows(trace: &mut Trace, lanes: &[Lane], dims: &[usize], elem: &Type) -> Result<()> {
    let Some((_, inner)) = dims.split_first() else { return trace.number(*lanes.first().verified()?, elem) };
    trace.text("( ")?;
    for (position, row) in lanes.chunks(inner.iter().product::<usize>().max(1)).enumerate() {
        trace.text(if position > 0 { ", " } else { "" })?;
        rows(trace, row, inner, elem)?;
    }
    trace.text(" )")
}
