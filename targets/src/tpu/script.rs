//! The Python that compiles one kernel. Workers and findings run the same lines.

use std::collections::BTreeSet;

use plumbline_ir::{Module, Op};

use super::kernel::{Kernel, arrays, described, entry};
use super::release::Chip;

pub(super) const OFFLINE: (&str, &str) = ("offline.py", include_str!("../../workers/offline.py"));
pub(super) const MOSAIC_CONTEXT: (&str, &str) = ("mosaic_context.py", include_str!("../../workers/mosaic_context.py"));
pub(super) const AHEAD_OF_TIME: (&str, &str) = ("ahead_of_time.py", include_str!("../../workers/ahead_of_time.py"));

const READ_CASE: &str = "with open(\"case.mlir\") as case:\n    TEXT = case.read()\n";

/// Defines `call` and `inputs` for the Mosaic text in `TEXT`, given a `context`.
pub(super) fn custom_call(module: &Module) -> Result<String, String> {
    let kernel = Kernel::of(module)?;
    let (inputs, outputs) = (arrays(kernel.inputs)?, described(kernel.outputs, |_| Some("jax.core.ShapedArray"))?);
    // With a grid, libtpu wants a window for each array. An empty one is the whole array.
    let windows = match entry(module).and_then(Op::symbol).filter(|_| !kernel.grid.is_empty()) {
        Some(name) => format!(
            "windows = ir.Attribute.parse(\"[{}]\", context)\n\
             ir.SymbolTable(module.operation)[{}].attributes[\"window_params\"] = windows\n",
            vec!["{}"; kernel.inputs.len() + kernel.outputs.len()].join(", "),
            quoted(name),
        ),
        None => String::new(),
    };
    Ok(format!(
        "import jax
import jax.numpy as jnp
from jax._src.tpu_custom_call import as_tpu_kernel
from jaxlib.mlir import ir

inputs = {inputs}
outputs = {outputs}
module = ir.Module.parse(TEXT, context)
{windows}call = as_tpu_kernel(module, outputs)
"
    ))
}

/// Runs jaxlib's passes on `case.mlir`, and prints the result.
pub(super) fn with_passes(passes: &[String]) -> String {
    let passes: String = passes.iter().map(|pass| format!("    \"{pass}\",\n")).collect();
    let run = format!(
        "from jaxlib.mlir.passmanager import PassManager

PASSES = [
{passes}]
module = ir.Module.parse(TEXT, context)
for step in PASSES:
    PassManager.parse(f\"builtin.module(func.func({{step}}))\", context).run(module.operation)
print(module)
"
    );
    script(&[], &[MOSAIC_CONTEXT.1, READ_CASE, &run])
}

/// Compiles `case.mlir` with libtpu. `call` comes from [`custom_call`].
pub(super) fn with_libtpu(call: &str, chip: Chip, flags: &[String]) -> String {
    script(flags, &[MOSAIC_CONTEXT.1, READ_CASE, call, AHEAD_OF_TIME.1, &compile(chip)])
}

/// Compiles a Pallas kernel with libtpu.
pub(super) fn with_pallas(call: &str, chip: Chip, flags: &[String]) -> String {
    script(flags, &[call, AHEAD_OF_TIME.1, &compile(chip)])
}

/// A JSON string is a Python string too.
fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

fn compile(chip: Chip) -> String {
    format!("compile_for(tpu_device(\"{}\"), call, inputs)\nprint(\"It compiles.\")\n", chip.topology)
}

/// The variables, then the imports of all parts, then the rest of each.
fn script(flags: &[String], parts: &[&str]) -> String {
    let is_import = |line: &&str| line.starts_with("import ") || line.starts_with("from ");
    let imports: BTreeSet<&str> = parts.iter().flat_map(|part| part.lines()).filter(is_import).collect();
    let (plain, from): (Vec<&str>, Vec<&str>) = imports.into_iter().partition(|line| line.starts_with("import "));
    let mut sections = vec![OFFLINE.1.to_owned()];
    if !flags.is_empty() {
        sections.push(format!("os.environ[\"LIBTPU_INIT_ARGS\"] = {}", quoted(&flags.join(" "))));
    }
    sections.push([plain, from].concat().join("\n"));
    sections
        .extend(parts.iter().map(|part| part.lines().filter(|line| !is_import(line)).collect::<Vec<_>>().join("\n")));
    sections.iter().map(|section| section.trim()).collect::<Vec<_>>().join("\n\n") + "\n"
}
