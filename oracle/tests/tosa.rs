//! The values and rules of `tosa` ops, worked out by hand from the specification.

use plumbline_ir::dialects::tosa::specification_violations;
use plumbline_ir::versions::{Spelling, When, differences};
use plumbline_ir::{Module, Violation, parse, parse_attr, verify};
use plumbline_oracle::{Datum, Interpreter, State, Stop};

/// One op on constants, each written as `elements : shape and type`. A list of `index` stands for a shape.
fn program(op: &str, operands: &[&str], result: &str) -> Module {
    let (name, attrs) = op.split_once(' ').unwrap_or((op, ""));
    let (mut body, mut names, mut types) = (String::new(), Vec::new(), Vec::new());
    for (i, operand) in operands.iter().enumerate() {
        let (values, ty) = operand.split_once(" : ").unwrap();
        let (maker, made) = match ty.strip_suffix("xindex") {
            Some(rank) => ("const_shape", format!("!tosa.shape<{rank}>")),
            None => ("const", format!("tensor<{ty}>")),
        };
        body += &format!("%{i} = tosa.{maker} {{values = dense<{values}> : tensor<{ty}>}} : () -> {made}\n");
        names.push(format!("%{i}"));
        types.push(made);
    }
    let (names, types, result) = (names.join(", "), types.join(", "), format!("tensor<{result}>"));
    let op = format!("%r = tosa.{name} {names} {{{attrs}}} : ({types}) -> {result}");
    parse(&format!("func.func @f() -> {result} {{ {body} {op} return %r : {result} }}")).unwrap()
}

fn run(module: &Module) -> Result<Datum, Stop> {
    assert_eq!(verify(module).violations, []);
    Interpreter::new(module).run("f", &[]).map(|evaluation| evaluation.outputs[0].datum.clone())
}

fn tensor(constant: &str) -> Datum {
    let (values, ty) = constant.split_once(" : ").unwrap();
    Datum::from_attr(&parse_attr(&format!("dense<{values}> : tensor<{ty}>")).unwrap()).unwrap()
}

const ZERO: &str = "0 : 1xi8";
const RESCALE: &str = "per_channel = false, scale32 = true, input_unsigned = false, output_unsigned = false";

fn examples() -> Vec<(Module, &'static str)> {
    let rescale = |mode| format!("rescale rounding_mode = {mode}, {RESCALE}");
    let quarter = ["[1, 5, -1, 4000] : 4xi32", "1073741824 : 1xi32", "32 : 1xi8", "0 : 1xi32", "1 : 1xi8"];
    let row = "[[[[1], [2], [4]]]] : 1x1x3x1xi8";
    let taps = "[[[[1], [10]]]] : 1x1x2x1xi8";
    let window = "pad = array<i64: 0, 0, 1, 0>, stride = array<i64: 1, 1>, acc_type = i32";
    let nans = "[[1.0, 0x7FC00000, 2.0]] : 1x3xf32";
    let example = |op: &str, operands: &[&str], result: &'static str| {
        (program(op, operands, result.split_once(" : ").unwrap().1), result)
    };
    vec![
        example("clamp min_val = false, max_val = true", &["[false, true] : 2xi1"], "[false, true] : 2xi1"),
        example(
            "clamp min_val = 1.5 : f32, max_val = 3.0 : f32, nan_mode = IGNORE",
            &[nans],
            "[[1.5, 1.5, 2.0]] : 1x3xf32",
        ),
        example("cast", &["[6, 0] : 2xi16"], "[true, false] : 2xi1"),
        example("cast", &["true : i1"], "1 : i16"),
        example("cast", &["[1.75, -300.0, 0x7F800000] : 3xf32"], "[2, -128, 127] : 3xi8"),
        example("sub", &["[[1], [2]] : 2x1xi32", "[[10, 20]] : 1x2xi32"], "[[-9, -19], [-8, -18]] : 2x2xi32"),
        example("mul", &["[3, -3] : 2xi32", "1 : 1xi32", "1 : 1xi8"], "[2, -1] : 2xi32"),
        example("mul", &["-128 : 1xi8", "-128 : 1xi8", ZERO], "16384 : 1xi32"),
        example("negate", &["[-128, 5] : 2xi8", "1 : 1xi8", "2 : 1xi8"], "[127, -2] : 2xi8"),
        example("arithmetic_right_shift round = true", &["[5, -5, 7] : 3xi8", "[1, 1, 0] : 3xi8"], "[3, -2, 7] : 3xi8"),
        example(&rescale("SINGLE_ROUND"), &quarter, "[1, 2, 1, 127] : 4xi8"),
        example(&rescale("DOUBLE_ROUND"), &quarter, "[2, 3, 1, 127] : 4xi8"),
        example("table", &["[-32768, 65] : 2xi16", "3 : 513xi16"], "384 : 2xi32"),
        example("argmax axis = 1 : i32", &[nans], "1 : 1xi32"),
        example("argmax axis = 1 : i32, nan_mode = IGNORE", &[nans], "2 : 1xi32"),
        example("reduce_sum axis = 0 : i32", &["[[1, 2], [3, 4]] : 2x2xi32"], "[[4, 6]] : 1x2xi32"),
        example(
            &format!("avg_pool2d kernel = array<i64: 1, 2>, {window}"),
            &[row, ZERO, ZERO],
            "[[[[1], [2], [3]]]] : 1x1x3x1xi8",
        ),
        example(
            &format!("conv2d dilation = array<i64: 1, 1>, {window}"),
            &[row, taps, "100 : 1xi32", "1 : 1xi8", ZERO],
            "[[[[100], [110], [131]]]] : 1x1x3x1xi32",
        ),
        example(
            "transpose_conv2d out_pad = array<i64: 0, 0, -1, 0>, stride = array<i64: 1, 2>, acc_type = i32",
            &[row, taps, "0 : 1xi32", ZERO, ZERO],
            "[[[[10], [2], [20], [4], [40]]]] : 1x1x5x1xi32",
        ),
        example("matmul", &["[[[1, 2]]] : 1x1x2xi8", "[[[3], [4]]] : 1x2x1xi8", ZERO, "1 : 1xi8"], "8 : 1x1x1xi32"),
        example(
            "resize mode = BILINEAR",
            &[row, "[1, 1, 2, 1] : 4xindex", "0 : 2xindex", "0 : 2xindex"],
            "[[[[2], [3], [4], [6], [8]]]] : 1x1x5x1xi32",
        ),
        example("pad", &["[1, 2] : 2xi8", "[1, 2] : 2xindex", "9 : 1xi8"], "[9, 1, 2, 9, 9] : 5xi8"),
        example("slice", &["[1, 2, 3] : 3xi8", "1 : 1xindex", "2 : 1xindex"], "[2, 3] : 2xi8"),
        example("tile", &["[1, 2] : 2xi8", "2 : 1xindex"], "[1, 2, 1, 2] : 4xi8"),
        example("reshape", &["[1, 2] : 2xi8", "[-1, 1] : 2xindex"], "[[1], [2]] : 2x1xi8"),
        example(
            "transpose perms = array<i32: 1, 2, 0>",
            &["[[[1, 2]], [[3, 4]]] : 2x1x2xi8"],
            "[[[1, 3], [2, 4]]] : 1x2x2xi8",
        ),
        example("concat axis = 1 : i32", &["[[1], [2]] : 2x1xi8", "7 : 2x2xi8"], "[[1, 7, 7], [2, 7, 7]] : 2x3xi8"),
        example("gather", &["[[[1], [2]]] : 1x2x1xi8", "[[1, 1, 0]] : 1x3xi32"], "[[[2], [2], [1]]] : 1x3x1xi8"),
        example(
            "scatter",
            &["0 : 1x3x1xi8", "[[2, 0]] : 1x2xi32", "[[[5], [6]]] : 1x2x1xi8"],
            "[[[6], [0], [5]]] : 1x3x1xi8",
        ),
    ]
}

#[test]
fn ops_compute_what_the_specification_says() {
    for (module, expected) in examples() {
        assert_eq!(run(&module), Ok(tensor(expected)), "{module}");
    }
}

#[test]
fn old_spellings_are_read_back_with_the_same_meaning() {
    for release in [16, 19] {
        let applies = |when: When| match when {
            When::Before(newer) => release < newer,
            When::Since(older) => release >= older,
            _ => true,
        };
        let spelling = Spelling::new(differences().iter().filter(|row| applies(row.when)), []);
        for (module, expected) in examples() {
            match spelling.spell(&module).map(|old| old.to_string()) {
                Ok(old) => {
                    assert!(!old.contains("tosa.shape") && !old.contains("values"), "{old}");
                    assert_eq!(run(&parse(&old).unwrap()), Ok(tensor(expected)), "{old}");
                }
                Err(_) => {
                    let lacked = ["IGNORE", "tosa.argmax", "max_val = true", "round = true"];
                    assert!(lacked.iter().any(|form| module.to_string().contains(form)), "{module}");
                }
            }
        }
    }
}

#[test]
fn a_broken_requirement_is_undefined() {
    for module in [
        program("add", &["2147483647 : i32", "1 : i32"], "i32"),
        program("abs", &["-2147483648 : i32"], "i32"),
        program("logical_left_shift", &["1 : i8", "8 : i8"], "i8"),
        program("pow", &["-1.0 : f32", "2.0 : f32"], "f32"),
        program("gather", &["0 : 1x2x1xi8", "-1 : 1x1xi32"], "1x1x1xi8"),
        program("scatter", &["0 : 1x2x1xi8", "1 : 1x2xi32", "0 : 1x2x1xi8"], "1x2x1xi8"),
        program("matmul", &["0 : 1x1x2xi8", "0 : 1x3x1xi8", ZERO, ZERO], "1x1x1xi32"),
        program(
            &format!("rescale rounding_mode = SINGLE_ROUND, {RESCALE}"),
            &["2 : 1xi8", "1 : 1xi32", "2 : 1xi8", ZERO, ZERO],
            "1xi8",
        ),
    ] {
        assert!(matches!(run(&module), Err(Stop::Undefined(_))), "{module}");
    }
}

#[test]
fn what_the_specification_leaves_open_is_not_exact() {
    for (module, state) in [
        (program("add", &["-0.0 : f32", "0.0 : f32"], "f32"), State::Bounded),
        (program("clamp min_val = 0.0 : f32, max_val = -0.0 : f32", &["1.0 : f32"], "f32"), State::Bounded),
        (program("reduce_sum axis = 0 : i32", &["0.1 : 3xf32"], "1xf32"), State::Bounded),
        (program("maximum", &["true : i1", "false : i1"], "i1"), State::Unknown),
        (
            program("apply_scale rounding_mode = SINGLE_ROUND", &["1 : 1xi32", "1 : 1xi32", "0 : 1xi8"], "1xi32"),
            State::Unknown,
        ),
    ] {
        assert_eq!(run(&module).unwrap().lanes()[0].state, state, "{module}");
    }
}

#[test]
fn a_rescale_keeps_its_shape() {
    let op = format!("rescale rounding_mode = SINGLE_ROUND, {RESCALE}");
    let broken = verify(&program(&op, &["2 : 1xi8", "1 : 1xi32", "2 : 1xi8", ZERO, ZERO], "1x1xi8")).violations;
    assert_eq!(Vec::from_iter(broken.iter().map(Violation::name)), ["tosa.rescale.same-shape"]);
}

#[test]
fn minus_8_is_no_4_bit_integer() {
    assert_eq!(run(&program("identity", &["-7 : i4"], "i4")), Ok(tensor("-7 : i4")));
    assert!(matches!(run(&program("identity", &["-8 : i4"], "i4")), Err(Stop::Unclear(_))));
}

#[test]
fn control_flow_reads_its_custom_syntax_and_runs() {
    let text = "func.func @f() -> T {
      %one = tosa.const {values = dense<1> : T} : () -> T
      %ten = tosa.const {values = dense<10> : T} : () -> T
      %r = tosa.while_loop (%a = %one) : (T) -> T {
        %go = tosa.greater %ten, %a : (T, T) -> tensor<i1>
        tosa.yield %go : tensor<i1>
      } do {
      ^bb0(%b: T):
        %first = tosa.equal %b, %one : (T, T) -> tensor<i1>
        %next = tosa.cond_if %first (%c = %b) : tensor<i1> (T) -> T {
        ^bb0(%c: T):
          %d = tosa.sub %ten, %c : (T, T) -> T
          tosa.yield %d : T
        } else {
        ^bb0(%c: T):
          %d = tosa.add %c, %c : (T, T) -> T
          tosa.yield %d : T
        }
        tosa.yield %next : T
      }
      return %r : T
    }";
    assert_eq!(run(&parse(&text.replace('T', "tensor<i32>")).unwrap()), Ok(tensor("18 : i32")));
}

fn names(violations: &[Violation]) -> Vec<String> {
    violations.iter().map(Violation::name).collect()
}

#[test]
fn the_dialect_names_the_rule_that_an_op_breaks() {
    for (module, rule) in [
        (program("slice", &["0 : 4xi8", "2 : 1xindex", "3 : 1xindex"], "3xi8"), "tosa.slice.in-bounds"),
        (program("clamp min_val = true, max_val = false", &["true : i1"], "i1"), "tosa.clamp.ordered-bounds"),
        (
            program(
                "transpose_conv2d out_pad = array<i64: 0, 0, 0, 1>, stride = array<i64: 1, 1>, acc_type = i32",
                &["0 : 1x1x1x2xi8", "0 : 1x1x1x1xi8", "0 : 1xi32", ZERO, ZERO],
                "1x1x1x1xi32",
            ),
            "tosa.transpose_conv2d.result-shape",
        ),
        (program("add", &["0 : 2xi32", "0 : 3xi32"], "3xi32"), "tosa.add.broadcast"),
        (program("negate", &["0 : 1xi32", "1 : 1xi32", "0 : 1xi32"], "1xi32"), "tosa.negate.zero-point-values"),
        (program("reshape", &["0 : 4xi8", "[3, -1] : 2xindex"], "3x?xi8"), "tosa.reshape.element-count"),
        (program("transpose perms = array<i32: 0, 0>", &["0 : 2x2xi8"], "2x2xi8"), "tosa.transpose.permutation"),
    ] {
        assert_eq!(names(&verify(&module).violations), [rule]);
    }
}

#[test]
fn the_specification_has_rules_that_the_dialect_lacks() {
    for (module, rules) in [
        (program("add", &["0 : i32", "0 : i32"], "i32"), &[][..]),
        (program("add", &["0 : i8", "0 : i8"], "i8"), &["tosa.add.supported-types"]),
        (program("table", &["0 : i8", "0 : 255xi8"], "i8"), &["tosa.table.table-size"]),
        (program("mul", &["0 : i8", "0 : i8", "1 : 1xi8"], "i32"), &["tosa.mul.shift-range"]),
        (program("matmul", &["0 : 1x1x2xi8", "0 : 1x3x1xi8", ZERO, ZERO], "1x1x1xi32"), &["tosa.matmul.matching-dims"]),
    ] {
        assert!(verify(&module).is_well_typed(), "{module}");
        assert_eq!(names(&specification_violations(&module)), rules);
    }
}

#[test]
fn a_sum_of_products_with_zero_may_have_either_sign() {
    let operands = ["-0.0 : 1x1x1xf32", "-0.0 : 1x1x1xf32", "0.0 : 1xf32", "0.0 : 1xf32"];
    assert_eq!(run(&program("matmul", &operands, "1x1x1xf32")).unwrap().lanes()[0].state, State::Bounded);
}

#[test]
fn a_power_that_may_be_out_of_range_is_not_taken_for_defined() {
    let power = |angle: &str| {
        let text = format!(
            "func.func @f() -> tensor<1xf32> {{
               %x = tosa.const {{values = dense<{angle}> : tensor<1xf32>}} : () -> tensor<1xf32>
               %s = tosa.sin %x : (tensor<1xf32>) -> tensor<1xf32>
               %p = tosa.pow %s, %s : (tensor<1xf32>, tensor<1xf32>) -> tensor<1xf32>
               return %p : tensor<1xf32> }}"
        );
        run(&parse(&text).unwrap())
    };
    assert!(power("1.0").is_ok());
    assert!(matches!(power("-1.0"), Err(Stop::Unclear(_))));
}
