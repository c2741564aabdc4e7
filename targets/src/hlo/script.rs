//! The scripts that findings carry. Each needs only the packages of the compiler that it is about.

use plumbline_ir::dialects::func::is_public;
use plumbline_ir::{Attr, Literal, Module, Op, Type};

use super::bundle::{MAIN, joined, stands_alone};
use super::wire::{dtype, elements};
use crate::python::quoted;

pub(super) const SCRIPT: &str = "reproduce.py";

/// The function that stands for a program where none is named.
pub(super) fn entry(program: &Module) -> &str {
    let function = program.function(MAIN).or_else(|| program.functions().min_by_key(|function| !is_public(function)));
    function.and_then(Op::symbol).unwrap_or(MAIN)
}

/// The file that a script compiles: the case itself or, if that has no `@main` to run, the case under one.
pub(super) struct Input {
    pub name: &'static str,
    text: Option<String>,
}

impl Input {
    pub fn new(program: &Module, entry: &str) -> Input {
        let signature = program.signature(entry).filter(|_| !stands_alone(program, entry));
        let text = signature.map(|signature| joined(&[(program, entry, signature)]).0);
        // Not `.mlir`, or `replay` would take it for a case of its own.
        Input { name: if text.is_some() { "main.mlir.txt" } else { "case.mlir" }, text }
    }

    pub fn files(&self) -> impl Iterator<Item = (String, String)> {
        self.text.clone().map(|text| (self.name.to_owned(), text)).into_iter()
    }
}

fn transform(context: &str, steps: &[(String, String)]) -> String {
    let import = if steps.is_empty() { "" } else { "from jaxlib.mlir.passmanager import PassManager\n" };
    let run =
        |(_, step): &(String, String)| format!("PassManager.parse({}, context).run(module.operation)\n", quoted(step));
    let (imports, setup) = context.split_once("\n\n").unwrap_or(("", context));
    let steps: String = steps.iter().map(run).collect();
    format!(
        "{imports}\n{import}\n{setup}\nwith open(\"case.mlir\") as case:\n    module = ir.Module.parse(case.read(), context)\n{steps}"
    )
}

/// Reads `case.mlir`, which verifies it, runs the steps, and prints the result.
pub(super) fn with_passes(context: &str, steps: &[(String, String)]) -> String {
    transform(context, steps) + "print(module)\n"
}

pub(super) fn with_interpreter(context: &str, steps: &[(String, String)], input: &[Attr]) -> String {
    let inputs: String = input.iter().map(|value| format!("    {},\n", quoted(&value.to_string()))).collect();
    format!(
        "{}
inputs = [
{inputs}]
with context:
    for result in _stablehlo.eval_module(module, [ir.Attribute.parse(x) for x in inputs]):
        print(result)
",
        transform(context, steps)
    )
}

/// The elements in decimal, or `nan`, `inf` and `-inf`. They read back with the same bits, NaN payloads aside.
fn numbers(value: &Attr) -> Option<Vec<String>> {
    let elem = value.ty()?.elem();
    let number = |bits| match elem {
        Type::Float(format) => format!("{:?}", format.decode(bits)).to_lowercase(),
        Type::Int(1, _) => bits.to_string(),
        _ => Literal(&Attr::Scalar(bits, elem.clone())).to_string(),
    };
    Some(elements(value)?.map(number).collect())
}

/// Compiles `file` with XLA and, if there is an input, runs it.
pub(super) fn with_xla(cpu: &str, flags: &[String], file: &str, input: Option<&[Attr]>) -> String {
    let array = |value: &Attr| {
        let (ty, numbers) = (value.ty()?, numbers(value)?.join(", "));
        Some(format!("    np.array([{numbers}], \"{}\").reshape({:?}),\n", dtype(ty)?, ty.dims()?))
    };
    let flags = match flags {
        [] => String::new(),
        _ => format!("import os\n\nos.environ[\"XLA_FLAGS\"] = {}\n\n", quoted(&flags.join(" "))),
    };
    let compile = format!("with open(\"{file}\") as case:\n    executable = compile_for_cpu(case.read())\n");
    let Some(input) = input else { return format!("{flags}{cpu}\n\n{compile}print(\"It compiles.\")\n") };
    let inputs: String = input.iter().filter_map(array).collect();
    let cpu = cpu.replacen("import jax\n", "import jax\nimport numpy as np\n", 1);
    let run = "for result in run(executable, inputs):\n    print(repr(result))";
    format!("{flags}{cpu}\n\n{compile}inf, nan = np.inf, np.nan\ninputs = [\n{inputs}]\n{run}\n")
}

/// Compiles `file` with IREE and, if there is an input, runs it.
pub(super) fn with_iree(flags: &[String], file: &str, input: Option<&[Attr]>) -> String {
    let word = |word: &String| shlex::try_quote(word).unwrap_or_default().into_owned();
    let flags: String = flags.iter().map(|flag| format!(" \\\n  {}", word(flag))).collect();
    let compile = format!("set -e\niree-compile {file} -o module.vmfb{flags}\n");
    let argument = |value: &Attr| {
        let sizes: String = value.ty()?.dims()?.iter().map(|size| format!("{size}x")).collect();
        Some(format!(" \\\n  --input='{sizes}{}={}'", value.ty()?.elem(), numbers(value)?.join(" ")))
    };
    match input.map(|input| input.iter().filter_map(argument).collect::<String>()) {
        Some(inputs) => {
            format!("{compile}iree-run-module --device=local-sync --module=module.vmfb --function=main{inputs}\n")
        }
        None => compile + "echo It compiles.\n",
    }
}
