//! The scripts that findings carry. Each needs only the packages of the compiler that it is about.

use plumbline_ir::dialects::func::is_public;
use plumbline_ir::{Attr, Literal, Module, Op, Type};

use super::bundle::{MAIN, joined, stands_alone};
use super::wire::{dtype, elements};
use crate::python::quoted;
use crate::script::WRONG_VALUE;
use crate::{ExpectedElement, ExpectedValue, Run, ValueSource};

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

/// The input that a script runs a program on, and what must come of it.
#[derive(Clone, Copy)]
pub(super) struct Call<'a> {
    input: &'a [Attr],
    results: &'a [Type],
    expected: &'a [ExpectedValue],
}

impl<'a> Call<'a> {
    pub fn of(run: &Run<'a>, expected: &'a [ExpectedValue]) -> Option<Call<'a>> {
        Some(Call { input: run.inputs.first()?, results: &run.program.signature(run.entry)?.results, expected })
    }

    /// The results that have an expected value: each one's position and the type of its elements.
    fn checked(self) -> impl Iterator<Item = (usize, &'a Type, &'a ExpectedValue)> {
        self.expected.iter().filter_map(move |value| match value.source {
            ValueSource::Result(at) => Some((at, self.results.get(at)?.elem(), value)),
            ValueSource::Argument(_) => None,
        })
    }
}

fn float(value: f64) -> String {
    format!("{value:?}").to_lowercase()
}

/// In decimal, or `nan`, `inf` and `-inf`. It reads back with the same bits, NaN payloads aside.
fn number(bits: u128, ty: &Type) -> String {
    match ty {
        Type::Float(format) => float(format.decode(bits)),
        Type::Int(1, _) => bits.to_string(),
        _ => Literal(&Attr::Scalar(bits, ty.clone())).to_string(),
    }
}

fn numbers(value: &Attr) -> Option<Vec<String>> {
    let elem = value.ty()?.elem();
    Some(elements(value)?.map(|bits| number(bits, elem)).collect())
}

/// The least and the greatest right value.
fn range(element: &ExpectedElement, ty: &Type) -> [String; 2] {
    element.bounds.map_or_else(|| [element.bits; 2].map(|bits| number(bits, ty)), |(low, high)| [low, high].map(float))
}

const COMPARE: &str = r#"results = run(executable, inputs)
for result in results:
    print(repr(result))
wrong = False
for at, shape, elements in expected:
    if list(results[at].shape) != shape:
        print(f"result {at}: expected the shape {shape}, actual {list(results[at].shape)}   <- WRONG")
        wrong = True
        continue
    for index, low, high in elements:
        actual = results[at][tuple(index)].item()
        if low != low:
            right = actual != actual
        elif repr(low) == repr(high):
            right = actual == low and np.signbit(actual) == np.signbit(low)
        else:
            right = low <= actual <= high
        wanted = low if repr(low) == repr(high) else f"from {low} to {high}"
        print(f"result {at}{index or ''}: expected {wanted}, actual {actual}{'' if right else '   <- WRONG'}")
        wrong |= not right
"#;

/// Compiles `file` with XLA and, if there is a call, runs it and checks its results.
pub(super) fn with_xla(cpu: &str, flags: &[String], file: &str, call: Option<Call<'_>>) -> String {
    let array = |value: &Attr| {
        let (ty, numbers) = (value.ty()?, numbers(value)?.join(", "));
        Some(format!("    np.array([{numbers}], \"{}\").reshape({:?}),\n", dtype(ty)?, ty.dims()?))
    };
    let flags = match flags {
        [] => String::new(),
        _ => format!("import os\n\nos.environ[\"XLA_FLAGS\"] = {}\n\n", quoted(&flags.join(" "))),
    };
    let compile = format!("with open(\"{file}\") as case:\n    executable = compile_for_cpu(case.read())\n");
    let Some(call) = call else { return format!("{flags}{cpu}\n\n{compile}print(\"It compiles.\")\n") };
    let inputs: String = call.input.iter().filter_map(array).collect();
    let row = |(at, ty, value): (usize, &Type, &ExpectedValue)| {
        let element = |element: &ExpectedElement| format!("({:?}, {})", element.index, range(element, ty).join(", "));
        let elements: Vec<String> = value.elements.iter().map(element).collect();
        format!("    ({at}, {:?}, [{}]),\n", value.sizes, elements.join(", "))
    };
    let expected: String = call.checked().map(row).collect();
    let cpu = cpu.replacen("import jax\n", "import jax\nimport numpy as np\n", 1);
    format!(
        "{flags}{cpu}\n\n{compile}inf, nan = np.inf, np.nan\ninputs = [\n{inputs}]
# A result, its shape, and for some elements the index and the least and the greatest right value.
expected = [\n{expected}]\n{COMPARE}raise SystemExit({WRONG_VALUE} if wrong else 0)\n"
    )
}

/// Has `iree-run-module` compare the results, which it can if all of a result's elements are known exactly.
fn iree_expectations(call: Call<'_>) -> String {
    let mut outputs = vec![None; call.results.len()];
    for (at, ty, value) in call.checked() {
        let is_plain = |it: &ExpectedElement| it.bounds.is_none() && !ty.float().is_some_and(|ty| ty.is_nan(it.bits));
        if value.elements.len() == value.sizes.iter().product::<usize>() && value.elements.iter().all(is_plain) {
            let sizes: String = value.sizes.iter().map(|size| format!("{size}x")).collect();
            let numbers: Vec<String> = value.elements.iter().map(|element| number(element.bits, ty)).collect();
            outputs[at] = Some(format!("{sizes}{ty}={}", numbers.join(" ")));
        }
    }
    if outputs.iter().all(Option::is_none) {
        return String::new();
    }
    let flag =
        |output: &Option<String>| format!(" \\\n  --expected_output='{}'", output.as_deref().unwrap_or("(ignored)"));
    // Not every release has a flag for its relative tolerance, so an error of a few ulp may pass.
    let exactly = ["f16", "f32", "f64"].map(|ty| format!(" --expected_{ty}_threshold=0")).concat();
    format!("{} \\\n {exactly} || exit {WRONG_VALUE}", outputs.iter().map(flag).collect::<String>())
}

/// Compiles `file` with IREE and, if there is a call, runs it.
pub(super) fn with_iree(flags: &[String], file: &str, call: Option<Call<'_>>) -> String {
    let word = |word: &String| shlex::try_quote(word).unwrap_or_default().into_owned();
    let flags: String = flags.iter().map(|flag| format!(" \\\n  {}", word(flag))).collect();
    let compile = format!("set -e\niree-compile {file} -o module.vmfb{flags}\n");
    let Some(call) = call else { return compile + "echo It compiles.\n" };
    let argument = |value: &Attr| {
        let sizes: String = value.ty()?.dims()?.iter().map(|size| format!("{size}x")).collect();
        Some(format!(" \\\n  --input='{sizes}{}={}'", value.ty()?.elem(), numbers(value)?.join(" ")))
    };
    let inputs: String = call.input.iter().filter_map(argument).collect();
    let run = format!("iree-run-module --device=local-sync --module=module.vmfb --function=main{inputs}");
    match iree_expectations(call).as_str() {
        "" => format!("{compile}{run}\n"),
        // The first run shows the values, and tells a failure to run from a wrong value.
        expectations => format!("{compile}run() {{\n{run} \"$@\"\n}}\nrun\nrun{expectations}\n"),
    }
}
