//! The three ops that are printed in custom form.

use std::fmt::{self, Formatter, Write};

use super::{Commas, Printer, result_types};
use crate::dialects::arith::Arith;
use crate::dialects::func::{self, Func};
use crate::{Attr, Op, types_of};

impl Printer {
    /// Prints a function in custom form, unless it is too odd for that.
    fn function(&mut self, f: &mut Formatter<'_>, op: &Op) -> Option<fmt::Result> {
        let (name, signature, entry) = (op.symbol()?, func::signature(op)?, op.block(0)?);
        let visibility = match op.attrs.get("sym_visibility").map(Attr::as_str) {
            None => "",
            Some(Some("private")) => "private ",
            Some(_) => return None,
        };
        let branches_to_entry = op.blocks().flat_map(|block| &block.ops).any(|op| op.successors.contains(&0));
        let plain = op.regions.len() == 1 && op.types().next().is_none() && !entry.ops.is_empty();
        if !plain || branches_to_entry || types_of(&entry.args) != signature.inputs {
            return None;
        }
        let mut rest = op.attrs.clone();
        rest.retain(|name, _| !["sym_name", "function_type", "sym_visibility"].contains(&name));
        let mut print = || {
            write!(f, "func.func {visibility}{}", Attr::Symbol(name.into()))?;
            self.arguments(f, &entry.args)?;
            if !signature.results.is_empty() {
                result_types(f, signature.results.iter())?;
            }
            if !rest.is_empty() {
                write!(f, " attributes {rest}")?;
            }
            f.write_char(' ')?;
            self.region(f, &op.regions[0], true)?;
            f.write_char('\n')
        };
        Some(print())
    }

    /// Prints one op on lines of its own, in generic form unless it is one of those.
    pub(super) fn op(&mut self, f: &mut Formatter<'_>, op: &Op, ends_function: bool) -> fmt::Result {
        self.indent(f)?;
        if op.is(Func::Func)
            && op.properties.is_none()
            && let Some(printed) = self.function(f, op)
        {
            return printed;
        }
        if !op.results.is_empty() {
            self.values(f, &op.results)?;
            f.write_str(" = ")?;
        }
        let leaf = op.regions.is_empty() && op.successors.is_empty() && op.properties.is_none();
        if ends_function && op.is(Func::Return) && leaf && op.attrs.is_empty() && op.results.is_empty() {
            f.write_str("return")?;
            if !op.operands.is_empty() {
                f.write_char(' ')?;
                self.values(f, &op.operands)?;
                write!(f, " : {}", Commas(&types_of(&op.operands)))?;
            }
            return f.write_char('\n');
        }
        if op.is(Arith::Constant)
            && let (Some(value), [result], []) = (op.constant(), op.results.as_slice(), op.operands.as_slice())
            && leaf
            && op.attrs.iter().count() == 1
            && value.ty() == Some(&result.ty)
        {
            return writeln!(f, "arith.constant {value}");
        }
        self.generic(f, op)
    }
}
