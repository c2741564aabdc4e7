//! A kernel written as Pallas Python, a statement for each op.
//!
//! The Python means exactly what the kernel means, so the reference interpreter's answer holds for both. An op with no
//! such translation makes the whole kernel inexpressible.

mod control;
mod elementwise;
mod memory;
mod shaped;

use plumbline_ir::{Attr, Block, Module, Op, Type, Value, ValueId, int};
use rustc_hash::FxHashMap;

use super::kernel::{Kernel, arrays, described, dtype, tuple};
use super::release::number;

const IMPORTS: &str = "import jax
import jax.numpy as jnp
from jax import lax
from jax.experimental import pallas as pl
from jax.experimental.pallas import tpu as pltpu
";

/// Python for this release of jax that defines `call` and its `inputs`. Fails with what Pallas cannot express.
pub(super) fn call(module: &Module, jax: &str) -> Result<String, String> {
    let kernel = Kernel::of(module)?;
    let mut writer = Writer { jax: number(jax), depth: 1, ..Writer::default() };
    let mut parameters = Vec::new();
    for (role, references) in [("in", kernel.inputs), ("out", kernel.outputs), ("scratch", kernel.scratch)] {
        for (i, reference) in references.iter().enumerate() {
            parameters.push(format!("{role}{i}"));
            writer.names.insert(reference.id, format!("{role}{i}"));
        }
    }
    for (axis, index) in kernel.grid_indices.iter().enumerate() {
        writer.assign(std::slice::from_ref(index), &format!("pl.program_id({axis})"));
    }
    writer.body(kernel.body).ok_or_else(|| format!("{} in Pallas", writer.current))?;
    let specs = |references: &[Value]| {
        let spec = |reference: &Value| Some(format!("pl.BlockSpec(memory_space={})", space(&reference.ty)?));
        let specs: Option<Vec<String>> = references.iter().map(spec).collect();
        specs.map(|specs| format!("[{}]", specs.join(", "))).ok_or("a memory space or layout in Pallas")
    };
    let mut options = vec![
        format!("out_shape={}", arrays(kernel.outputs)?),
        format!("in_specs={}", specs(kernel.inputs)?),
        format!("out_specs={}", specs(kernel.outputs)?),
    ];
    if !kernel.scratch.is_empty() {
        options.push(format!("scratch_shapes={}", described(kernel.scratch, space)?));
    }
    if !kernel.grid.is_empty() {
        options.push(format!("grid={}", tuple(&kernel.grid)));
    }
    Ok(format!(
        "{IMPORTS}\ndef kernel({}):\n{}\ninputs = {}\ncall = pl.pallas_call(\n    kernel,\n    {},\n)\n",
        parameters.join(", "),
        writer.text,
        arrays(kernel.inputs)?,
        options.join(",\n    "),
    ))
}

fn space(ty: &Type) -> Option<&'static str> {
    match ty.shaped().filter(|shaped| shaped.layout.is_none())?.space.as_ref().map_or(Some("vmem"), Attr::body)? {
        "vmem" => Some("pltpu.VMEM"),
        "smem" => Some("pltpu.SMEM"),
        _ => None,
    }
}

fn shape(ty: &Type) -> Option<String> {
    Some(tuple(ty.static_dims()?))
}

/// The one value of a scalar or splat constant, as a Python literal.
fn literal(constant: &Attr) -> Option<String> {
    let (&[bits], ty) = (constant.bits()?, constant.ty()?.elem()) else { return None };
    Some(match ty.float().map(|format| format.decode(bits)) {
        Some(value) if value.is_nan() => "jnp.nan".to_owned(),
        Some(value) => format!("{value:?}").replace("inf", "jnp.inf"),
        None if *ty == Type::I1 => if bits == 0 { "False" } else { "True" }.to_owned(),
        None => i32::try_from(int::signed(bits, ty.width()?)).ok()?.to_string(),
    })
}

/// Its methods give `None` for what has no translation.
#[derive(Default)]
struct Writer<'m> {
    /// The release that is written for, as [`number`] gives it.
    jax: u32,
    text: String,
    depth: usize,
    /// The Python expression for each value: a variable, or a constant written out.
    names: FxHashMap<ValueId, String>,
    constants: FxHashMap<ValueId, &'m Attr>,
    variables: usize,
    /// The op that is being written.
    current: &'m str,
}

impl<'m> Writer<'m> {
    fn line(&mut self, line: &str) {
        self.text += &format!("{}{line}\n", "    ".repeat(self.depth));
    }

    fn fresh(&mut self, stem: &str) -> String {
        self.variables += 1;
        format!("{stem}{}", self.variables - 1)
    }

    fn declare(&mut self, value: &Value) -> String {
        let name = self.fresh("v");
        self.names.insert(value.id, name.clone());
        name
    }

    fn assign(&mut self, values: &[Value], expression: &str) {
        let names: Vec<String> = values.iter().map(|value| self.declare(value)).collect();
        let target = if names.is_empty() { String::new() } else { format!("{} = ", names.join(", ")) };
        self.line(&format!("{target}{expression}"));
    }

    fn name(&self, value: &Value) -> Option<&str> {
        self.names.get(&value.id).map(String::as_str)
    }

    fn operand(&self, op: &Op, position: usize) -> Option<&str> {
        self.name(op.operands.get(position)?)
    }

    /// Values as one Python value: a tuple, unless there is exactly one.
    fn bundle(&self, values: &[Value]) -> Option<String> {
        let names: Vec<&str> = values.iter().map(|value| self.name(value)).collect::<Option<_>>()?;
        Some(if let [name] = names[..] { name.to_owned() } else { tuple(names) })
    }

    fn known(&self, value: &Value) -> Option<i64> {
        self.constants.get(&value.id)?.as_int()
    }

    /// A Python integer if the value is a constant, because Pallas treats those as static.
    fn index(&self, value: &Value) -> Option<String> {
        self.known(value).map(|known| known.to_string()).or_else(|| self.name(value).map(str::to_owned))
    }

    /// The statements of a Python function, which returns what the block yields.
    fn body(&mut self, block: &'m Block) -> Option<()> {
        let (start, yielded) = (self.text.len(), self.statements(block)?);
        if !yielded.is_empty() {
            self.line(&format!("return {}", self.bundle(yielded)?));
        } else if self.text.len() == start {
            self.line("pass");
        }
        Some(())
    }

    /// Writes all but the terminator, and gives its operands.
    fn statements(&mut self, block: &'m Block) -> Option<&'m [Value]> {
        let (terminator, ops) = block.ops.split_last()?;
        ops.iter().try_for_each(|op| self.op(op))?;
        self.current = terminator.name();
        (terminator.is_terminator() && terminator.successors.is_empty()).then_some(&terminator.operands)
    }

    fn op(&mut self, op: &'m Op) -> Option<()> {
        self.current = op.name();
        if !op
            .types()
            .all(|ty| dtype(ty).is_some() && ty.static_dims().is_some() && !ty.is_tensor() && !ty.is_scalable())
        {
            return None;
        }
        if let (Some(constant), [result]) = (op.constant(), &op.results[..]) {
            let (value, dtype) = (literal(constant)?, dtype(&result.ty)?);
            self.constants.insert(result.id, constant);
            let array = match result.ty.rank()? {
                0 => format!("{dtype}({value})"),
                _ => format!("jnp.full({}, {value}, {dtype})", shape(&result.ty)?),
            };
            self.names.insert(result.id, array);
            return Some(());
        }
        let expression = if !op.regions.is_empty() {
            self.control(op)?
        } else if op.types().any(Type::is_memref) {
            self.memory(op)?
        } else {
            self.shaped(op).or_else(|| self.elementwise(op))?
        };
        self.assign(&op.results, &expression);
        Some(())
    }
}
