//! The Python that compiles one kernel. Workers and findings run the same lines.

use std::collections::BTreeSet;

use plumbline_ir::{Attr, Module};

use super::kernel::{Kernel, arrays, described};
use super::release::Chip;
use crate::python::{OFFLINE, quoted};

pub(super) const MOSAIC_CONTEXT: (&str, &str) = ("mosaic_context.py", include_str!("../../workers/mosaic_context.py"));
pub(super) const AHEAD_OF_TIME: (&str, &str) = ("ahead_of_time.py", include_str!("../../workers/ahead_of_time.py"));
pub(super) const PALLAS_LOWERING: (&str, &str) =
    ("pallas_lowering.py", include_str!("../../workers/pallas_lowering.py"));

const READ_CASE: &str = "with open(\"case.mlir\") as case:\n    TEXT = case.read()\n";

/// Defines `call` and `inputs` for the Mosaic text in `TEXT`, given a `context`.
pub(super) fn custom_call(module: &Module) -> Result<String, String> {
    let kernel = Kernel::of(module)?;
    let (inputs, outputs) = (arrays(kernel.inputs)?, described(kernel.outputs, |_| Some("jax.core.ShapedArray"))?);
    let mut additions = if kernel.grid.is_empty() { String::new() } else { whole_windows(&kernel) };
    if kernel.name != "main" {
        // libtpu finds the kernel by that name, or else by this mark.
        additions += &set_attribute(&kernel, "tpu.core_type", "#tpu.core_type<tc>");
    }
    Ok(format!(
        "import jax
import jax.numpy as jnp
from jax._src.tpu_custom_call import as_tpu_kernel
from jaxlib.mlir import ir

inputs = {inputs}
outputs = {outputs}
module = ir.Module.parse(TEXT, context)
{additions}call = as_tpu_kernel(module, outputs)
"
    ))
}

/// With a grid, libtpu wants to know which part of each array a step sees. Here that is all of it, as Pallas would say.
fn whole_windows(kernel: &Kernel<'_>) -> String {
    let (mut functions, mut windows) = (String::new(), Vec::new());
    let indices: Vec<String> = (0..kernel.grid.len()).map(|axis| format!("%i{axis}: i32")).collect();
    for (i, array) in kernel.inputs.iter().chain(kernel.outputs).enumerate() {
        let sizes = array.ty.dims().unwrap_or_default();
        let each = |text| vec![text; sizes.len()].join(", ");
        let (indices, zeros, types, bounds) = (indices.join(", "), each("%0"), each("i32"), Attr::i64s(sizes));
        functions += &format!(
            "func.func @origin{i}({indices}) -> ({types}) {{ %0 = arith.constant 0 : i32 \
             \"func.return\"({zeros}) : ({types}) -> () }}\n"
        );
        windows.push(format!(
            "{{pipeline_mode = #tpu.pipeline_mode<synchronous>, transform_indices = @origin{i}, window_bounds = {bounds}}}"
        ));
    }
    format!(
        "origins = ir.Module.parse('''\n{functions}''', context)
for origin in list(origins.body):
    module.body.append(origin)
{}",
        set_attribute(kernel, "window_params", &format!("[\n{}\n]", windows.join(",\n"))),
    )
}

fn set_attribute(kernel: &Kernel<'_>, name: &str, value: &str) -> String {
    let function = format!("ir.SymbolTable(module.operation)[{}]", quoted(kernel.name));
    format!("{function}.attributes[\"{name}\"] = ir.Attribute.parse('''{value}''', context)\n")
}

/// Runs jaxlib's passes on `module`, and prints the result.
fn run_passes(passes: &[String]) -> String {
    if passes.is_empty() {
        return "print(module)\n".to_owned();
    }
    let passes: String = passes.iter().map(|pass| format!("    \"{pass}\",\n")).collect();
    format!(
        "from jaxlib.mlir.passmanager import PassManager

PASSES = [
{passes}]
for step in PASSES:
    PassManager.parse(f\"builtin.module(func.func({{step}}))\", context).run(module.operation)
print(module)
"
    )
}

/// Runs jaxlib's passes on `case.mlir`, and prints the result.
pub(super) fn with_passes(passes: &[String]) -> String {
    script(&[], &[MOSAIC_CONTEXT.1, READ_CASE, "module = ir.Module.parse(TEXT, context)", &run_passes(passes)])
}

/// Lowers a Pallas kernel to the Mosaic function `name`, runs jaxlib's passes on that, and prints the result.
pub(super) fn with_pallas_and_passes(call: &str, name: &str, chip: Chip, passes: &[String]) -> String {
    let lower = format!(
        "module = to_mosaic(call, inputs, \"{}\", context)
module.body.operations[0].attributes[\"sym_name\"] = ir.StringAttr.get({}, context)",
        chip.device_kind,
        quoted(name),
    );
    script(&[], &[call, MOSAIC_CONTEXT.1, PALLAS_LOWERING.1, &lower, &run_passes(passes)])
}

/// Compiles `case.mlir` with libtpu. `call` comes from [`custom_call`].
pub(super) fn with_libtpu(call: &str, chip: Chip, flags: &[String]) -> String {
    script(flags, &[MOSAIC_CONTEXT.1, READ_CASE, call, AHEAD_OF_TIME.1, &compile(chip)])
}

/// Compiles a Pallas kernel with libtpu.
pub(super) fn with_pallas_and_libtpu(call: &str, chip: Chip, flags: &[String]) -> String {
    script(flags, &[call, AHEAD_OF_TIME.1, &compile(chip)])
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
