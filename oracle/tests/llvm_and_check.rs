use plumbline_ir::{parse, verify};
use plumbline_oracle::{Interpreter, Stop};

fn run(text: &str) -> Result<String, Stop> {
    let module = parse(text).unwrap();
    assert!(verify(&module).is_well_typed(), "{:?}", verify(&module));
    let outputs = Interpreter::new(&module).run("f", &[])?.outputs;
    Ok(outputs.iter().map(ToString::to_string).collect::<Vec<_>>().join("; "))
}

/// Runs one `llvm` op on constants, in an `llvm.func` that returns its result.
fn llvm(name: &str, operands: &[&str], attrs: &str, result: &str) -> String {
    let types: Vec<&str> = operands.iter().map(|operand| operand.rsplit(" : ").next().unwrap()).collect();
    let constant =
        |i: usize| format!("%{i} = \"llvm.mlir.constant\"() {{value = {}}} : () -> {}\n", operands[i], types[i]);
    let constants: String = (0..operands.len()).map(constant).collect();
    let names: Vec<String> = (0..operands.len()).map(|i| format!("%{i}")).collect();
    let text = format!(
        r#""llvm.func"() ({{ {constants}
          %r = "llvm.{name}"({}) {{{attrs}}} : ({}) -> {result}
          "llvm.return"(%r) : ({result}) -> ()
        }}) {{sym_name = "f", function_type = !llvm.func<{} ()>}} : () -> ()"#,
        names.join(", "),
        types.join(", "),
        result.trim_start_matches("!llvm.")
    );
    run(&text).unwrap()
}

#[test]
fn llvm_flags_give_poison_in_every_spelling() {
    let add = |flags| llvm("add", &["127 : i8", "1 : i8"], flags, "i8");
    assert_eq!([add(""), add("overflowFlags = 2 : i32")], ["-128", "-128"]);
    assert_eq!([add("overflowFlags = 1 : i32"), add("overflowFlags = #llvm.overflow<nsw>")], ["poison", "poison"]);
    assert_eq!(llvm("intr.ctlz", &["0 : i8"], "is_zero_poison = false", "i8"), "8");
    assert_eq!(llvm("intr.ctlz", &["0 : i8", "1 : i1"], "", "i8"), "poison");
    assert_eq!(llvm("or", &["3 : i8", "1 : i8"], "isDisjoint", "i8"), "poison");
}

#[test]
fn llvm_ops_compute() {
    let pair = "!llvm.struct<(i8, i1)>";
    assert_eq!(llvm("intr.uadd.with.overflow", &["-1 : i8", "2 : i8"], "", pair), "1; true");
    assert_eq!(llvm("intr.sadd.with.overflow", &["-1 : i8", "2 : i8"], "", pair), "1; false");
    assert_eq!(llvm("intr.abs", &["-128 : i8"], "is_int_min_poison = false", "i8"), "-128");
    assert_eq!(llvm("fptoui", &["256.0 : f32"], "", "i8"), "poison");
    assert_eq!(
        llvm("intr.is.fpclass", &["dense<[-0.0, 0.0]> : vector<2xf32>"], "bit = 32 : i32", "vector<2xi1>"),
        "dense<[true, false]>"
    );
    let bytes = "dense<[1, 2]> : vector<2xi8>";
    assert_eq!(llvm("bitcast", &[bytes], "", "i16"), "513");
    assert_eq!(llvm("extractelement", &[bytes, "2 : i32"], "", "i8"), "poison");
    assert_eq!(
        llvm("shufflevector", &[bytes, bytes], "mask = array<i32: 3, -1, 0>", "vector<3xi8>"),
        "dense<[2, poison, 1]>"
    );
}

#[test]
fn an_array_of_vectors_is_a_vector_of_higher_rank() {
    let text = r#"!rows = !llvm.array<2 x vector<2xi64>>
    func.func @f() -> vector<2x2xindex> {
      %a = "llvm.mlir.constant"() {value = dense<[[1, 2], [3, 4]]> : vector<2x2xindex>} : () -> !rows
      %b = "llvm.extractvalue"(%a) {position = array<i64: 1>} : (!rows) -> vector<2xi64>
      %c = "llvm.mlir.poison"() : () -> !rows
      %d = "llvm.insertvalue"(%c, %b) {position = array<i64: 0>} : (!rows, vector<2xi64>) -> !rows
      %e = builtin.unrealized_conversion_cast %d : !rows to vector<2x2xindex>
      return %e : vector<2x2xindex>
    }"#;
    assert_eq!(run(text).unwrap(), "dense<[[3, 4], [poison, poison]]>");
}

#[test]
fn checks_hold_or_say_which_element_is_wrong() {
    let check = |line: &str| {
        let body = "%x = arith.constant dense<[0.0, 1.0]> : tensor<2xf16>
                    %y = arith.constant dense<[-0.0, 1.002]> : tensor<2xf16>";
        match run(&format!("func.func @f() {{ {body}\n{line}\nreturn }}")) {
            Err(Stop::CheckFailed { message, .. }) => message,
            other => other.unwrap(),
        }
    };
    for (line, wrong) in [
        ("check.expect_eq %x, %x : tensor<2xf16>", None),
        ("check.expect_eq %x, %y : tensor<2xf16>", Some("element 0")),
        ("check.expect_eq_const %x, dense<[0.0, 1.0]> : tensor<2xf16>", None),
        ("check.expect_almost_eq %x, %y : tensor<2xf16>", Some("element 1")),
        ("check.expect_almost_eq %x, %y, tolerance = 0.01 : tensor<2xf16>", None),
        ("check.expect_almost_eq_const %x, dense<0.5> : tensor<2xf16> {tolerance = 0.5 : f64}", None),
        ("check.expect_close %x, %y, max_ulp_difference = 2 : tensor<2xf16>, tensor<2xf16>", None),
        ("\"check.expect_close\"(%x, %y) : (tensor<2xf16>, tensor<2xf16>) -> ()", Some("element 1")),
    ] {
        let message = check(line);
        assert!(wrong.map_or(message.is_empty(), |wrong| message.contains(wrong)), "{line}: {message}");
    }
}
