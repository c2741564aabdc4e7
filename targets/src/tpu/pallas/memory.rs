//! Loads, stores and views.

use plumbline_ir::dialects::tpu::kernel::kept_dims;
use plumbline_ir::{Op, Type, Value};

use super::Writer;

impl Writer<'_> {
    pub(super) fn memory(&self, op: &Op) -> Option<String> {
        let at = op.operands.iter().position(|operand| operand.ty.is_memref())?;
        let (stored, rest) = op.operands.split_at(at);
        let (reference, rest) = rest.split_first()?;
        let (indices, masks) = rest.split_at(rest.iter().take_while(|index| index.ty.is_scalar()).count());
        let (base, moved) = (self.name(reference)?, &stored.first().or(op.results.first())?.ty);
        let subscript = || self.subscript(indices, moved, &op.ints("strides").unwrap_or_default());
        Some(match (op.name(), stored, masks) {
            ("vector.load" | "memref.load" | "tpu.vector_load" | "tpu.strided_load", [], []) => {
                format!("{base}[{}]", subscript()?)
            }
            ("vector.store" | "memref.store" | "tpu.vector_store" | "tpu.strided_store", [value], []) => {
                format!("{base}[{}] {}= {}", subscript()?, if op.is_set("add") { "+" } else { "" }, self.name(value)?)
            }
            ("tpu.vector_store", [value], [mask]) if !op.is_set("add") => {
                let (view, value, mask) = (format!("{base}.at[{}]", subscript()?), self.name(value)?, self.name(mask)?);
                match self.jax {
                    ..701 => format!("pl.store({view}, ..., {value}, mask={mask})"),
                    _ => format!("pltpu.store({view}, {value}, mask={mask})"),
                }
            }
            ("tpu.memref_slice", [], []) => format!("{base}.at[{}]", subscript()?),
            ("tpu.memref_squeeze", [], []) => {
                let (dims, mut parts) = (reference.ty.dims()?, Vec::new());
                let kept = kept_dims(dims, moved.dims()?)?;
                parts.extend((0..dims.len()).map(|dim| if kept.contains(&dim) { ":" } else { "0" }));
                format!("{base}.at[{}]", if parts.is_empty() { "...".to_owned() } else { parts.join(", ") })
            }
            _ => return None,
        })
    }

    /// A slice for each dimension of `moved`, after a plain index for each further dimension of the reference.
    fn subscript(&self, indices: &[Value], moved: &Type, strides: &[i64]) -> Option<String> {
        let sizes = moved.dims()?;
        let leading = indices.len().checked_sub(sizes.len())?;
        let part = |(dim, index): (usize, &Value)| {
            let start = self.index(index)?;
            let Some(size) = dim.checked_sub(leading).map(|dim| sizes[dim]) else { return Some(start) };
            Some(match (self.known(index), strides.get(dim).copied().unwrap_or(1)) {
                (Some(start), 1) => format!("{start}:{}", start.checked_add(size)?),
                (None, 1) => format!("pl.ds({start}, {size})"),
                (_, stride @ 2..) => format!("pl.ds({start}, {size}, {stride})"),
                _ => return None,
            })
        };
        let parts: Vec<String> = indices.iter().enumerate().map(part).collect::<Option<_>>()?;
        Some(if parts.is_empty() { "...".to_owned() } else { parts.join(", ") })
    }
}
