//! Native execution on Debian's releases. Run with `--ignored`.

use std::time::Duration;

use plumbline_ir::{Attr, Module, Type, parse, parse_literal, parse_type};
use plumbline_targets::{
    Execution, ExpectedElement, ExpectedValue, Run, Settings, Target, ValueSource, WrongCall, open,
};

struct Case {
    program: Module,
    inputs: Vec<Vec<Attr>>,
}

impl Case {
    fn new(program: &str, inputs: &[&[&str]]) -> Case {
        let program = parse(program).unwrap();
        let inputs = inputs.iter().map(|input| literals(input, &program.signature("main").unwrap().inputs)).collect();
        Case { program, inputs }
    }

    fn run(&self) -> Run<'_> {
        Run { program: &self.program, entry: "main", inputs: &self.inputs }
    }
}

fn literals(texts: &[&str], types: &[Type]) -> Vec<Attr> {
    texts.iter().zip(types).map(|(text, ty)| parse_literal(text, ty).unwrap()).collect()
}

fn returned(ty: &str, values: &[&str]) -> Execution {
    Execution::Returned(values.iter().map(|value| literals(&[value], &[parse_type(ty).unwrap()])).collect())
}

fn releases() -> [Box<dyn Target>; 3] {
    ["mlir@16", "mlir@19", "mlir@22"].map(|name| open(name, &Settings::default()).unwrap())
}

fn execute(target: &dyn Target, cases: &[Case]) -> Vec<Execution> {
    target
        .runner()
        .unwrap()
        .execute(&cases.iter().map(Case::run).collect::<Vec<_>>(), Duration::from_secs(1), None)
        .unwrap()
}

#[test]
#[ignore = "needs MLIR 16, 19 and 22"]
fn values_of_every_kind_come_back_unchanged() {
    let values: &[(&str, &[&str])] = &[
        ("i1", &["true", "false"]),
        ("i7", &["-3"]),
        ("ui8", &["200"]),
        ("i65", &["-18446744073709551615"]),
        ("i128", &["170141183460469231731687303715884105727"]),
        ("index", &["-9223372036854775807"]),
        ("f16", &["0x8001"]),
        ("bf16", &["0x0001", "-1.5"]),
        ("f64", &["0x7FF8000000000000"]),
        ("vector<i8>", &["dense<5>"]),
        ("vector<2x3xi1>", &["dense<[[true, false, false], [false, true, true]]>"]),
        ("vector<2xindex>", &["dense<[-1, 2]>"]),
        ("tensor<f32>", &["dense<2.5>"]),
        ("tensor<2xi8, \"coded\">", &["dense<[1, 2]>"]),
        ("tensor<0x2xi8>", &["dense<>"]),
        ("tensor<?x2xi3>", &["dense<[[1, 2]]>", "dense<[[1, 2], [3, -4]]>"]),
    ];
    let case = |&(ty, values): &(&str, &[&str])| {
        let inputs: Vec<&[&str]> = values.iter().map(std::slice::from_ref).collect();
        Case::new(&format!("func.func @main(%x: {ty}) -> {ty} {{ return %x : {ty} }}"), &inputs)
    };
    let cases: Vec<Case> = values.iter().map(case).collect();
    for target in releases() {
        for (execution, (ty, values)) in execute(&*target, &cases).into_iter().zip(values) {
            assert_eq!(execution, returned(&ty.replace(", \"coded\"", ""), values), "{ty} on {}", target.info().name);
        }
    }
}

const STRIDED_COPY: &str = "func.func @main(%m: memref<2x?xi8, strided<[?, 2], offset: 3>>) {
  %g = memref.get_global @malloc : memref<2x2xi8>
  memref.copy %g, %m : memref<2x2xi8> to memref<2x?xi8, strided<[?, 2], offset: 3>>
  return
}
memref.global @malloc : memref<2x2xi8> = dense<[[1, 2], [3, 4]]>";
const WIDE_COPY: &str = "func.func @main(%t: tensor<4xi91>) -> i91 {
  %last = arith.constant 3 : index
  %empty = tensor.empty() : tensor<5xi91>
  %copy = tensor.insert_slice %t into %empty[0] [4] [1] : tensor<4xi91> into tensor<5xi91>
  %x = tensor.extract %copy[%last] : tensor<5xi91>
  return %x : i91
}";
const TO_BF16: &str = "func.func @main(%x: f64) -> bf16 { %y = arith.truncf %x : f64 to bf16 return %y : bf16 }";
const DIVIDE: &str = "func.func @main(%x: i32, %y: i32) -> i32 { %z = arith.divsi %x, %y : i32 return %z : i32 }";

#[test]
#[ignore = "needs MLIR 16, 19 and 22"]
fn programs_that_die_leave_the_others_running() {
    let tosa = "func.func @main(%x: tensor<2xi32>) -> tensor<2xi32> {
      %y = tosa.add %x, %x : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
      return %y : tensor<2xi32>
    }";
    let cases = [
        Case::new(DIVIDE, &[&["1", "0"]]),
        Case::new(
            "func.func @main() { cf.br ^a ^a: %t = arith.constant true cf.cond_br %t, ^a, ^b ^b: return }",
            &[&[]],
        ),
        Case::new("func.func private @getpid() func.func @main() { call @getpid() : () -> () return }", &[&[]]),
        Case::new(DIVIDE, &[&["7", "2"], &["-7", "2"]]),
        Case::new(STRIDED_COPY, &[&["dense<[[0, 0], [0, 0]]>"]]),
        // Just above the middle between two values, by less than f32 can hold.
        Case::new(TO_BF16, &[&["0x3FF0100000000001"], &["0x3FF0100000000000"]]),
        Case::new(WIDE_COPY, &[&["dense<[1, 2, 3, -4]>"]]),
        Case::new(tosa, &[&["dense<[1, -2]>"]]),
    ];
    let expected = [
        returned("i32", &["3", "-3"]),
        returned("tensor<2x2xi8>", &["dense<[[1, 2], [3, 4]]>"]),
        returned("bf16", &["0x3F81", "0x3F80"]),
        returned("i91", &["-4"]),
        returned("tensor<2xi32>", &["dense<[2, -4]>"]),
    ];
    for target in releases() {
        let (executions, name) = (execute(&*target, &cases), &target.info().name);
        assert_eq!(executions[3..], expected, "{name}");
        assert!(
            !cfg!(target_arch = "x86_64") || executions[0] == Execution::Died("SIGFPE".to_owned()),
            "{executions:?}"
        );
        assert_eq!(executions[1], Execution::Died("it did not end".to_owned()), "{name}");
        assert!(matches!(executions[2], Execution::Unavailable(_)), "{name}");
    }
}

#[test]
#[ignore = "needs MLIR 16, 19 and 22"]
fn a_native_test_fails_exactly_when_a_value_is_wrong() {
    let identity = |ty: &str| format!("func.func @main(%x: {ty}) -> {ty} {{ return %x : {ty} }}");
    let strided = "memref<2x2xi8, strided<[?, 3], offset: 1>>";
    let result = ValueSource::Result(0);
    let cases = [
        (Case::new(DIVIDE, &[&["-7", "2"]]), result, &[][..], 0xffff_fffd),
        (Case::new(STRIDED_COPY, &[&["dense<[[0, 0], [0, 0]]>"]]), ValueSource::Argument(0), &[2, 2], 4),
        (Case::new(WIDE_COPY, &[&["dense<[1, 2, 3, -4]>"]]), result, &[], (1 << 91) - 4),
        (Case::new(&identity("tensor<2xbf16>"), &[&["dense<[0.5, 1.0]>"]]), result, &[2], 0x3f80),
        (Case::new(&identity("vector<2xf32>"), &[&["dense<[0.5, 0.1]>"]]), result, &[2], 0.1f32.to_bits().into()),
        (Case::new(&identity("ui8"), &[&["200"]]), result, &[], 200),
        (Case::new(&identity(strided), &[&["dense<[[1, 2], [3, -4]]>"]]), result, &[2, 2], 0xfc),
    ];
    for target in releases() {
        for (case, source, sizes, right) in &cases {
            let test = |bits| {
                let last = ExpectedElement { index: sizes.iter().map(|size| size - 1).collect(), bits, bounds: None };
                let call = WrongCall {
                    program: &case.program,
                    entry: "main",
                    input: &case.inputs[0],
                    pipeline: &"--cse".parse().unwrap(),
                    compiled: &case.program,
                    expected: &[ExpectedValue { source: *source, sizes: sizes.to_vec(), elements: vec![last] }],
                    timeout: Duration::from_secs(30),
                };
                target.runner().unwrap().native_test(&call).unwrap()
            };
            assert_eq!(test(*right), None, "{}", target.info().name);
            assert!(test(right ^ 1).is_some(), "{}: {}", target.info().name, case.program);
        }
    }
}
