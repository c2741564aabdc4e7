//! Ops that move elements between positions.

use plumbline_ir::Op;
use plumbline_ir::dialects::tpu::DotDims;

use super::{Writer, dtype, literal, shape, tuple};

impl Writer<'_> {
    pub(super) fn shaped(&self, op: &Op) -> Option<String> {
        let result = &op.results.first()?.ty;
        let (dims, dtype) = (shape(result)?, dtype(result)?);
        let single = |name| <[i64; 1]>::try_from(op.ints(name)?).ok().map(|[dim]| dim);
        if op.name() == "tpu.iota" {
            return Some(format!("lax.broadcasted_iota({dtype}, {dims}, {})", single("dimensions")?));
        }
        let x = self.operand(op, 0)?;
        Some(match op.name() {
            "vector.broadcast" | "vector.splat" => format!("jnp.broadcast_to({x}, {dims})"),
            "vector.shape_cast" | "tpu.reshape" => format!("{x}.reshape({dims})"),
            "vector.transpose" | "tpu.transpose" => format!("{x}.transpose({})", tuple(op.ints("permutation")?)),
            "vector.extract" => {
                let position =
                    op.ints("static_position").filter(|at| !at.is_empty() && at.iter().all(|&at| at >= 0))?;
                let element = format!("{x}[{}]", position.iter().map(i64::to_string).collect::<Vec<_>>().join(", "));
                (result.rank()? + position.len() == op.operands[0].ty.rank()?).then_some(element)?
            }
            "vector.extract_strided_slice" => {
                let slice = |(start, size): (i64, i64)| Some(format!("{start}:{}", start.checked_add(size)?));
                let slices: Vec<String> =
                    op.ints("offsets")?.into_iter().zip(op.ints("sizes")?).map(slice).collect::<Option<_>>()?;
                if slices.is_empty() { x.to_owned() } else { format!("{x}[{}]", slices.join(", ")) }
            }
            "tpu.concatenate" => format!("jnp.concatenate({}, {})", self.bundle(&op.operands)?, op.int("dimension")?),
            "tpu.repeat" => format!("jnp.concatenate([{x}] * {}, {})", op.int("times")?, op.int("dimension")?),
            "tpu.rotate" | "tpu.dynamic_rotate" => {
                let amount =
                    op.operands.get(1).map_or(op.int("amount").map(|by| by.to_string()), |by| self.index(by))?;
                let stride = op.int("stride").zip(op.int("stride_dimension"));
                let stride = stride.map(|(stride, axis)| format!(", stride={stride}, stride_axis={axis}"));
                format!("pltpu.roll({x}, {amount}, {}{})", op.int("dimension")?, stride.unwrap_or_default())
            }
            "tpu.bitcast" => format!("pltpu.bitcast({x}, {dtype})"),
            "tpu.dynamic_gather" => {
                format!("jnp.take_along_axis({x}, {}, {})", self.operand(op, 1)?, single("dimensions")?)
            }
            "tpu.assume_multiple" => format!("pl.multiple_of({x}, {})", op.int("multiple")?),
            "vector.multi_reduction" => self.reduction(op, x)?,
            "tpu.matmul" => self.matmul(op, x)?,
            _ => return None,
        })
    }

    fn reduction(&self, op: &Op, x: &str) -> Option<String> {
        let acc = op.operands.get(1).filter(|acc| acc.ty.width() != Some(1))?;
        let axes = tuple(op.ints("reduction_dims").filter(|axes| !axes.is_empty())?);
        let (reduced, combine, neutral): (_, _, &[&str]) = match op.keyword("kind")? {
            "add" => (format!("jnp.sum({x}, {axes}, {})", dtype(&acc.ty)?), "add", &["0", "0.0"]),
            "maximumf" | "maxsi" => (format!("jnp.max({x}, {axes})"), "maximum", &["-jnp.inf", "-2147483648"]),
            "minimumf" | "minsi" => (format!("jnp.min({x}, {axes})"), "minimum", &["jnp.inf", "2147483647"]),
            _ => return None,
        };
        let start = self.constants.get(&acc.id).and_then(|constant| literal(constant));
        if start.is_some_and(|start| neutral.contains(&start.as_str())) {
            return Some(reduced);
        }
        Some(format!("jnp.{combine}({}, {reduced})", self.name(acc)?))
    }

    fn matmul(&self, op: &Op, lhs: &str) -> Option<String> {
        // These put the result's dimensions in the order that `dot_general` does.
        let forms =
            [false, true].into_iter().flat_map(|left| [false, true].map(|right| DotDims::matrices(left, right)));
        let dims = DotDims::of(op).filter(|dims| forms.chain([DotDims::batched()]).any(|form| form == *dims))?;
        let numbers = tuple([dims.contracting, dims.batch].map(|pair| tuple(pair.map(tuple))));
        let precision = if op.keyword("precision") == Some("fp32") { ", lax.Precision.HIGHEST" } else { "" };
        let (rhs, acc, dtype) = (self.operand(op, 1)?, self.operand(op, 2)?, dtype(op.ty("acc")?)?);
        Some(format!("{acc} + lax.dot_general({lhs}, {rhs}, {numbers}{precision}, preferred_element_type={dtype})"))
    }
}
