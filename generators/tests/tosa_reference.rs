//! Holds the interpreter against Arm's TOSA reference model.
//!
//! It needs `tosa-opt` and `tosa_reference_model` on PATH: `pip install tosa-tools`.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use arbitrary::Unstructured;
use plumbline_generators::{Discard, Generator, Profile, Program, Selection, entropy};
use plumbline_ir::dialects::func;
use plumbline_ir::dialects::tosa::{Tosa, specification_violations};
use plumbline_ir::{Attr, Module, Op, Type, Value, int};
use plumbline_oracle::{Comparison, Interpreter, Output, compare_native};

const PROGRAMS: usize = 500;
const TARGET: &str =
    "--tosa-attach-target=profiles=pro_int,pro_fp extensions=int16,int4,bf16,controlflow,doubleround,inexactround";

/// A program within the specification, with its inputs made constants and every tensor that it computes returned.
fn conforming(generator: &Generator, u: &mut Unstructured<'_>, _: &Profile) -> Result<Module, Discard> {
    let profile = generator.profile(u);
    let Program { mut module, inputs, .. } = generator.program(u, &profile)?;
    let entry = module.function_mut(Program::ENTRY).ok_or(Discard::DeadEnd)?;
    let body = &mut entry.regions[0].blocks[0];
    let computed = body.ops.iter().filter(|op| op.constant().is_none()).flat_map(|op| op.results.clone()).collect();
    body.ops.last_mut().ok_or(Discard::DeadEnd)?.operands = computed;
    let constant = |(arg, input): (Value, &Attr)| {
        Op::new(Tosa::Const, &[]).with_attr("values", input.clone()).with_results(vec![arg])
    };
    body.ops.splice(..0, std::mem::take(&mut body.args).into_iter().zip(&inputs[0]).map(constant));
    func::update_signature(entry);
    let shared =
        |name: &&str| *name != "tosa.apply_scale" && ["tosa.", "func."].iter().any(|prefix| name.starts_with(prefix));
    // MLIR's `i4` has -8, which the model refuses to load.
    let mut loads = true;
    module.walk(&mut |op| {
        let dense = op.constant().and_then(Attr::as_dense);
        loads &= !dense.is_some_and(|dense| dense.ty.width() == Some(4) && dense.bits.contains(&0b1000));
    });
    let usable = loads
        && module.op_names().iter().all(shared)
        && !module.counted_ops().is_empty()
        && specification_violations(&module).is_empty();
    usable.then_some(module).ok_or(Discard::DeadEnd)
}

fn run(folder: &Path, tool: &str, args: &[&str]) -> Result<(), String> {
    let output = Command::new(tool)
        .args(args)
        .current_dir(folder)
        .output()
        .unwrap_or_else(|error| panic!("cannot run {tool}: {error}"));
    let said = [output.stdout, output.stderr].concat();
    output
        .status
        .success()
        .then_some(())
        .ok_or_else(|| format!("{tool}: {}: {}", output.status, String::from_utf8_lossy(&said)))
}

/// A `.npy` file is a header that states its own length, then the elements, little-endian.
fn read_npy(file: &Path, ty: &Type) -> Attr {
    let bytes = fs::read(file).unwrap();
    let data = &bytes[10 + usize::from(u16::from_le_bytes([bytes[8], bytes[9]]))..];
    let element = |bytes: &[u8]| {
        bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte)) & int::mask(ty.width().unwrap())
    };
    Attr::dense(ty.clone(), data.chunks(data.len() / ty.element_count().unwrap()).map(element).collect())
}

fn reference(folder: &Path, module: &Module, outputs: &[Output]) -> Result<Vec<Attr>, String> {
    fs::create_dir_all(folder).unwrap();
    fs::write(folder.join("program.mlir"), module.to_string()).unwrap();
    fs::write(folder.join("test.json"), "{}").unwrap();
    run(folder, "tosa-opt", &["program.mlir", TARGET, "--tosa-serialize=tosa-flatbuffer-filename=program.tosa"])?;
    let names: Vec<String> = (0..outputs.len()).map(|i| format!("TosaOutput_{i}")).collect();
    let list = names.join(",");
    run(
        folder,
        "tosa_reference_model",
        &["--test_desc=test.json", "--tosa_file=program.tosa", "--ofm_name", &list, "--ofm_file", &list],
    )?;
    let results = names.iter().zip(outputs).map(|(name, output)| read_npy(&folder.join(name), &output.ty)).collect();
    fs::remove_dir_all(folder).unwrap();
    Ok(results)
}

#[test]
#[ignore = "needs tosa-opt and tosa_reference_model on PATH"]
fn the_interpreter_agrees_with_the_reference_model() {
    // `tosa.apply_scale` is MLIR's own.
    let shared: Vec<&str> = Tosa::ALL.iter().filter(|&&op| op != Tosa::ApplyScale).map(|op| op.name()).collect();
    let mut uncovered: BTreeSet<&str> = shared.iter().copied().collect();
    let mut disagreements = Vec::new();
    for (number, op) in shared.iter().cycle().take(PROGRAMS).enumerate() {
        let generator = Generator::new(Selection::new(&["tosa"], &[op]).unwrap(), Default::default()).unwrap();
        let profile = generator.profile(&mut Unstructured::new(&entropy(&[], 4096)));
        let module = generator.persist(&[number as u64], &profile, conforming).unwrap();
        let expected = Interpreter::new(&module).run(Program::ENTRY, &[]).unwrap();
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("tosa-reference/{number}"));
        let problem = match reference(&folder, &module, &expected.outputs)
            .map(|results| (compare_native(&expected, &results).0, results))
        {
            Ok((Comparison::Refines | Comparison::NothingToCompare, _)) => None,
            Ok((Comparison::Differs { output, lanes }, results)) => {
                let ours = expected.outputs[output].datum.to_attr(&expected.outputs[output].ty).unwrap();
                Some(format!("result {output} differs at {lanes:?}\nours:   {ours}\ntheirs: {}", results[output]))
            }
            Ok((other, _)) => Some(format!("{other:?}")),
            Err(error) => Some(error),
        };
        disagreements.extend(problem.map(|problem| format!("program {number}: {problem}\n{module}")));

        // An op is covered once a lane of its own result has been compared.
        let mut outputs = expected.outputs.iter();
        for op in &module.function(Program::ENTRY).unwrap().block(0).unwrap().ops {
            let results: Vec<_> =
                outputs.by_ref().take(if op.constant().is_some() { 0 } else { op.results.len() }).collect();
            let compared = results.iter().any(|output| output.datum.lanes().iter().any(|lane| lane.is_bounded()));
            if compared || op.constant().is_some() {
                let ends = op.blocks().filter_map(|block| block.ops.last());
                ends.chain([op]).for_each(|op| _ = uncovered.remove(op.name()));
            }
        }
    }
    assert!(disagreements.is_empty(), "{} disagreements:\n{}", disagreements.len(), disagreements.join("\n"));
    assert_eq!(uncovered, BTreeSet::new());
}
