//! Triton kernels: their rules, meaning, generator and reducer, and the target. The ignored tests need
//! `plumbline targets install triton@3.9.0`.

mod common;

use std::collections::BTreeSet;
use std::time::Duration;

use arbitrary::Unstructured;
use common::Desk;
use plumbline_generators::{Generator, Profile, Program, Selection, is_generated};
use plumbline_ir::dialects::llvm::Llvm;
use plumbline_ir::dialects::triton::{Layout, layout_of};
use plumbline_ir::{Attr, Dialect, Module, Op, Type, parse, parse_attr, verify};
use plumbline_oracle::{Comparison, Interpreter, Mismatch, Stop, Verdict, compare};
use plumbline_reducer::{Case, Predicate, reduce};
use plumbline_targets::{Batch, Goal, Outcome, Settings};

const TARGET: &str = "triton@3.9.0";

/// Loads four numbers as `%x`, runs `body`, and stores its `%y`.
fn kernel(body: &str) -> String {
    format!(
        r#"!v = tensor<4xi32>
        !p = tensor<4x!tt.ptr<i32>>
        "tt.func"() ({{
        ^bb0(%in: !tt.ptr<i32>, %out: !tt.ptr<i32>):
          %i = "tt.make_range"() {{start = 0 : i32, end = 4 : i32}} : () -> !v
          %ins = "tt.splat"(%in) : (!tt.ptr<i32>) -> !p
          %from = "tt.addptr"(%ins, %i) : (!p, !v) -> !p
          %outs = "tt.splat"(%out) : (!tt.ptr<i32>) -> !p
          %to = "tt.addptr"(%outs, %i) : (!p, !v) -> !p
          %x = "tt.load"(%from) {{operandSegmentSizes = array<i32: 1, 0, 0>}} : (!p) -> !v
          {body}
          "tt.store"(%to, %y) : (!p, !v) -> ()
          "tt.return"() : () -> ()
        }}) {{sym_name = "main", function_type = (!tt.ptr<i32>, !tt.ptr<i32>) -> ()}} : () -> ()"#
    )
}

/// The output for the input `[3, 1, 0, 1]`.
fn run(text: &str) -> Result<String, Stop> {
    let module = parse(text).unwrap();
    assert_eq!(verify(&module), Default::default());
    let inputs = ["dense<[3, 1, 0, 1]> : tensor<4xi32>", "dense<9> : tensor<4xi32>"].map(|it| parse_attr(it).unwrap());
    Ok(Interpreter::new(&module).run("main", &inputs)?.outputs[1].to_string())
}

fn scan(combine: &str, reverse: bool) -> String {
    kernel(&format!(
        r#"%y = "tt.scan"(%x) ({{ ^bb0(%a: i32, %b: i32): %c = {combine} %a, %b : i32  "tt.scan.return"(%c) : (i32) -> () }})
           {{axis = 0 : i32, reverse = {reverse}}} : (!v) -> !v"#
    ))
}

#[test]
fn ops_give_the_values_worked_out_by_hand() {
    assert_eq!(run(&scan("arith.addi", false)).unwrap(), "dense<[3, 4, 4, 5]>");
    assert_eq!(run(&scan("arith.addi", true)).unwrap(), "dense<[5, 2, 1, 1]>");
    for (body, expected) in [
        (r#"%y = "tt.histogram"(%x) : (!v) -> !v"#, "[1, 2, 0, 1]"),
        (r#"%y = "tt.gather"(%x, %x) {axis = 0 : i32} : (!v, !v) -> !v"#, "[1, 1, 3, 1]"),
        (
            r#"%m = "tt.reshape"(%x) : (!v) -> tensor<2x2xi32>
               %t = "tt.trans"(%m) {order = array<i32: 1, 0>} : (tensor<2x2xi32>) -> tensor<2x2xi32>
               %l, %r = "tt.split"(%t) : (tensor<2x2xi32>) -> (tensor<2xi32>, tensor<2xi32>)
               %j = "tt.join"(%r, %l) : (tensor<2xi32>, tensor<2xi32>) -> tensor<2x2xi32>
               %y = "tt.reshape"(%j) : (tensor<2x2xi32>) -> !v"#,
            "[0, 3, 1, 1]",
        ),
        (
            r#"%m = "tt.reshape"(%x) : (!v) -> tensor<2x2xi32>
               %b = arith.trunci %m : tensor<2x2xi32> to tensor<2x2xi8>
               %d = "tt.dot"(%b, %b, %m) : (tensor<2x2xi8>, tensor<2x2xi8>, tensor<2x2xi32>) -> tensor<2x2xi32>
               %y = "tt.reshape"(%d) : (tensor<2x2xi32>) -> !v"#,
            "[12, 5, 0, 2]",
        ),
    ] {
        assert_eq!(run(&kernel(body)).unwrap(), format!("dense<{expected}>"), "{body}");
    }
}

#[test]
fn a_kernel_whose_result_depends_on_the_order_of_threads_is_not_judged() {
    assert!(matches!(run(&scan("arith.subi", false)), Err(Stop::Unclear(_))));
    let in_place = r#""tt.store"(%from, %i) : (!p, !v) -> ()  %y = arith.addi %x, %x : !v"#;
    assert!(matches!(run(&kernel(in_place)), Err(Stop::Unclear(_))));
    let by_program = r#"%n = "tt.get_program_id"() {axis = 0 : i32} : () -> i32  %y = "tt.splat"(%n) : (i32) -> !v"#;
    let in_grid = |size| {
        let text = kernel(by_program);
        let (aliases, function) = text.split_at(text.find("\"tt.func\"").unwrap());
        run(&format!("{aliases} module attributes {{plumbline.grid = array<i64: {size}, 1, 1>}} {{ {function} }}"))
    };
    assert_eq!(in_grid(1).unwrap(), "dense<[0, 0, 0, 0]>");
    assert!(matches!(in_grid(2), Err(Stop::Unclear(_))));
    let beyond = r#"%far = "tt.addptr"(%from, %x) : (!p, !v) -> !p
        %y = "tt.load"(%far) {operandSegmentSizes = array<i32: 1, 0, 0>} : (!p) -> !v"#;
    assert!(matches!(run(&kernel(beyond)), Err(Stop::Undefined(_))));
}

fn generator(ops: &[&str]) -> (Generator, Profile) {
    let generator = Generator::new(Selection::new(&["triton"], ops).unwrap(), Default::default()).unwrap();
    let profile = generator.profile(&mut Unstructured::new(&[]));
    (generator, profile)
}

#[test]
fn generated_kernels_are_defined_and_have_every_op_and_layout() {
    let ((generator, profile), mut ops, mut layouts) = (generator(&[]), BTreeSet::new(), BTreeSet::new());
    for seed in 0..100 {
        let Program { module, inputs, .. } = generator.persist(&[seed], &profile, Generator::program).unwrap();
        Interpreter::new(&module).run(Program::ENTRY, &inputs[0]).unwrap_or_else(|stop| panic!("{stop}: {module}"));
        ops.extend(module.op_names().into_iter().map(str::to_owned));
        module.walk(&mut |op| {
            let kind = |layout: Layout| layout.to_attr().to_string().split('<').next().unwrap().to_owned();
            layouts.extend(op.results.iter().filter_map(|result| layout_of(&result.ty)).map(kind));
        });
    }
    for op in [Dialect::Tt.ops(), Dialect::Ttg.ops()].concat() {
        // A rare one has to come when it is asked for.
        if is_generated(op) && !ops.contains(op.name()) {
            let (generator, profile) = self::generator(&[op.name()]);
            assert!(generator.persist(&[0], &profile, Generator::program).is_ok(), "{}", op.name());
        }
    }
    assert_eq!(
        Vec::from_iter(layouts),
        ["#ttg.blocked", "#ttg.dot_op", "#ttg.linear", "#ttg.nvidia_mma", "#ttg.slice"]
    );
}

#[test]
fn ill_typed_kernels_break_named_rules_on_layouts_too() {
    let (generator, profile) = generator(&["ttg.convert_layout"]);
    let rule = |seed| generator.persist(&[seed], &profile, Generator::mutant).unwrap().violation.rule.to_string();
    let rules: BTreeSet<String> = (0..30).map(rule).collect();
    let empty = parse(r#"%r = "tt.make_range"() {start = 0 : i32, end = 0 : i32} : () -> tensor<0xi32>"#).unwrap();
    assert_eq!(verify(&empty).violations[0].checker().unwrap(), "tt");
    assert!(rules.contains("shape") && rules.contains("layout-threads"), "{rules:?}");
}

/// Holds while a defined kernel scans in a layout of its own.
struct ScansInALayout;

impl Predicate for ScansInALayout {
    fn first_failing(&mut self, candidates: &[Case]) -> Option<usize> {
        let scans = |module: &Module| {
            module.counted_ops().iter().any(|op| op.name() == "tt.scan" && op.operands[0].ty.encoding().is_some())
        };
        candidates.iter().position(|it| scans(&it.module) && Interpreter::new(&it.module).run("main", &it.args).is_ok())
    }
}

#[test]
fn the_reducer_shrinks_steps_shapes_layouts_and_warps() {
    let (generator, profile) = generator(&["tt.scan", "ttg.convert_layout"]);
    let Program { module, mut inputs, .. } = generator.persist(&[1], &profile, Generator::program).unwrap();
    let case = Case { module, entry: Some("main".to_owned()), args: inputs.remove(0), ..Case::default() };
    let reduced = reduce(case, &mut ScansInALayout).module;
    let text = reduced.to_string();
    assert!(!text.contains("convert_layout") && text.contains("\"ttg.num-warps\" = 1 "), "{text}");
    reduced.walk(&mut |op| assert!(op.types().all(|ty| ty.element_count() == Some(1)), "{text}"));
}

#[test]
#[ignore = "needs triton@3.9.0"]
fn generated_kernels_are_compiled_and_simulated_for_each_gpu() {
    for arch in ["sm80", "sm90", "gfx942"] {
        let line = format!("fuzz --target {TARGET}:{arch} --passes=--lower-to-llvm --cases 16 --seed 1");
        let summary = Desk::new().run(&format!("{line} --jobs 1 --json")).exits(0).json();
        assert_eq!((&summary["cases"], &summary["skipped"]), (&16.into(), &serde_json::json!({})), "{arch}");
    }
}

/// A copy with some bits flipped in one operand of the first op that `is_chosen`.
fn with_flipped_bits(lowered: &Module, is_chosen: impl Fn(&Op) -> bool, operand: usize, bits: i64) -> Module {
    let mut module = lowered.clone();
    let (constant, flipped) = (module.new_value(Type::I32), module.new_value(Type::I32));
    let mut blocks = module.function_mut("main").unwrap().blocks_mut();
    let (at, block) = blocks.find_map(|block| Some((block.ops.iter().position(&is_chosen)?, block))).unwrap();
    let old = std::mem::replace(&mut block.ops[at].operands[operand], flipped.clone());
    block.ops.insert(at, Op::new(Llvm::Xor, &[old, constant.clone()]).with_results(vec![flipped]));
    block.ops.insert(at, Op::new(Llvm::Constant, &[]).with_attr("value", Attr::i32(bits)).with_results(vec![constant]));
    drop(blocks);
    module
}

#[test]
#[ignore = "needs triton@3.9.0"]
fn lowered_code_that_is_corrupted_on_purpose_is_reported() {
    let source = parse(&scan("arith.addi", false).replace("<4x", "<256x").replace("end = 4", "end = 256")).unwrap();
    let ty = Type::tensor(&[256], Type::I32);
    let inputs = [Attr::dense(ty.clone(), (1..=256).collect()), Attr::splat(&ty, 0)];
    let original = Interpreter::new(&source);
    let expected = original.run("main", &inputs).unwrap();
    let judge = |lowered: &Module| Interpreter::new(lowered).refines(&original, "main", &inputs, &expected);
    let is_wrong = |lowered: Module| matches!(judge(&lowered), Verdict::Wrong(Mismatch::Output { .. }));

    for (arch, shuffle, lane, bits) in [("sm90", "nvvm.shfl.sync", 2, 2), ("gfx942", "rocdl.ds_bpermute", 0, 4)] {
        let target = plumbline_targets::open(&format!("{TARGET}:{arch}"), &Settings::default()).unwrap();
        let (pipeline, timeout) = (&target.info().kind.pipelines()[0], Duration::from_secs(60));
        let batch = Batch { programs: &[&source], pipeline, goal: Goal::Compile, timeout, deadline: None };
        let Some(Outcome::Compiled(mut lowered)) = target.compile(&batch).unwrap().pop() else { panic!("{arch}") };
        assert_eq!(judge(&lowered), Verdict::Same, "{arch}");

        assert!(is_wrong(with_flipped_bits(&lowered, |op| op.name() == shuffle, lane, bits)), "{arch}");
        let is_shared_offset = |op: &Op| {
            op.name() == "llvm.getelementptr" && op.operands.len() == 2 && op.results[0].ty.to_string().ends_with("<3>")
        };
        assert!(is_wrong(with_flipped_bits(&lowered, is_shared_offset, 1, 1)), "{arch}");

        let blocks = lowered.function_mut("main").unwrap().blocks_mut();
        blocks.for_each(|block| block.ops.retain(|op| !op.name().contains("barrier")));
        let verdict = judge(&lowered);
        assert!(matches!(&verdict, Verdict::Wrong(Mismatch::Stopped(why)) if why.contains("race")), "{verdict:?}");
    }
}

#[test]
#[ignore = "needs triton@3.9.0"]
fn a_file_that_could_link_a_library_is_not_compiled() {
    let desk = Desk::new();
    let call =
        r#"%y = "tt.extern_elementwise"(%x) {libname = "l", libpath = "l.bc", symbol = "f", pure = true} : (!v) -> !v"#;
    desk.write("extern.mlir", kernel(call));
    desk.run(&format!("check extern.mlir --target {TARGET}")).exits(3).says("not known to be harmless");
    desk.write("scan.mlir", scan("arith.addi", true));
    desk.run(&format!("check scan.mlir --target {TARGET}")).exits(0);
}

#[test]
#[ignore = "needs triton@3.9.0"]
fn the_python_of_a_finding_computes_what_its_kernel_does() {
    const KERNELS: u64 = 100;
    let (target, desk) = (plumbline_targets::open(TARGET, &Default::default()).unwrap(), Desk::new());
    let ((generator, profile), mut kernels, mut python) = (generator(&[]), Vec::new(), String::new());
    for seed in 0..KERNELS {
        let program = generator.persist(&[seed], &profile, Generator::program).unwrap();
        let reproducer = target.reproducer(&program.module, &Default::default()).unwrap();
        reproducer.files.iter().for_each(|(name, text)| desk.write(name, text));
        if desk.read("kernel.py").contains("@triton.jit") {
            desk.write(&format!("{seed}.py"), desk.read("kernel.py"));
            kernels.push((seed, program));
        }
        python.clone_from(&reproducer.command[0]);
    }
    assert!(kernels.len() as u64 >= KERNELS / 4);
    desk.write("front_end.py", include_str!("triton_front_end.py"));
    let mut command = std::process::Command::new(python);
    command.arg("front_end.py").args(kernels.iter().map(|(seed, _)| format!("{seed}.py"))).current_dir(desk.path(""));
    let ran = command.env("HOME", desk.path("")).output().unwrap();
    assert!(ran.status.success(), "{}", String::from_utf8_lossy(&ran.stderr));
    for (seed, Program { module, inputs, .. }) in kernels {
        let mut from_python = parse(&desk.read(&format!("{seed}.mlir"))).unwrap();
        from_python.attrs = module.attrs.clone();
        let expected = Interpreter::new(&module).run(Program::ENTRY, &inputs[0]).unwrap();
        let actual = Interpreter::new(&from_python).run("kernel", &inputs[0]).unwrap();
        assert_eq!(compare(&expected, &actual), Comparison::Refines, "{}", desk.read(&format!("{seed}.py")));
    }
}
