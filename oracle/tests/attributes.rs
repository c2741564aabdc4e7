//! Attributes that plumbline does not know, and forms that only releases after 22 have.

use plumbline_ir::{parse, verify};
use plumbline_oracle::{Interpreter, Stop};

/// How many ops the verifier leaves unchecked, and what `@main` returns.
fn judge(text: &str) -> (usize, Result<Vec<u128>, Stop>) {
    let module = parse(text).unwrap();
    assert_eq!(parse(&module.to_string()).unwrap().to_string(), module.to_string());
    let verdict = verify(&module);
    assert_eq!(verdict.violations, [], "{text}");
    let outcome = Interpreter::new(&module).run("main", &[]);
    let bits = outcome.map(|outcome| outcome.outputs[0].datum.lanes().iter().map(|lane| lane.bits).collect());
    (verdict.unchecked.len(), bits)
}

fn product(attributes: &str) -> String {
    format!(
        r#"func.func @main() -> i8 {{
          %a = arith.constant 7 : i8
          %r = "arith.muli"(%a, %a) {attributes} : (i8, i8) -> i8
          return %r : i8
        }}"#
    )
}

#[track_caller]
fn assert_unknown(text: &str, name: &str) {
    let (unchecked, result) = judge(text);
    assert_eq!(unchecked, 1, "{text}");
    assert!(matches!(&result, Err(Stop::Unsupported(what)) if what.contains(name)), "{result:?}\n{text}");
}

#[test]
fn an_attribute_that_may_be_inherent_makes_its_op_unknown() {
    assert_unknown(&product("{saturate}"), "saturate");
    assert_unknown(&product("<{saturate = true}>"), "saturate");
    assert_unknown(&product("<{my.saturate}>"), "my.saturate");
    assert_unknown(&product("<{tag = 1}>"), "tag");
}

#[test]
fn discardable_attributes_are_ignored() {
    for attributes in ["", "{my.saturate}", "{__visited__}", r#"{"C_0[DEF]"}"#, "{lowering_config = [4]}"] {
        assert_eq!(judge(&product(attributes)), (0, Ok(vec![49])), "{attributes}");
    }
}

#[test]
fn functions_terminators_and_globals_are_held_to_their_attributes() {
    let program = |[global, function, exit]: [&str; 3]| {
        format!(
            r#"memref.global @g : memref<i8> = dense<5> {global}
            func.func @read() -> i8 attributes {function} {{
              %m = memref.get_global @g : memref<i8>
              %x = memref.load %m[] : memref<i8>
              "func.return"(%x) {exit} : (i8) -> ()
            }}
            func.func @main() -> i8 {{
              %x = func.call @read() : () -> i8
              return %x : i8
            }}"#
        )
    };
    assert_eq!(judge(&program(["", "{no_inline, res_attrs = [{my.hint}]}", ""])), (0, Ok(vec![5])));
    assert_unknown(&program(["{thread_local}", "{}", ""]), "thread_local");
    assert_unknown(&program(["", "{flushes}", ""]), "flushes");
    assert_unknown(&program(["", "{}", "{negated}"]), "negated");
}

#[test]
fn the_body_of_a_reduction_is_held_to_its_attributes() {
    let sum = r#"func.func @main() -> tensor<i8> {
      %x = stablehlo.constant dense<[100, 100]> : tensor<2xi8>
      %zero = stablehlo.constant dense<0> : tensor<i8>
      %r = "stablehlo.reduce"(%x, %zero) ({
      ^bb0(%a: tensor<i8>, %b: tensor<i8>):
        %s = "stablehlo.add"(%a, %b) {saturate} : (tensor<i8>, tensor<i8>) -> tensor<i8>
        stablehlo.return %s : tensor<i8>
      }) {dimensions = array<i64: 0>} : (tensor<2xi8>, tensor<i8>) -> tensor<i8>
      return %r : tensor<i8>
    }"#;
    assert_unknown(sum, "saturate");
}

#[test]
fn an_attribute_can_be_understood_with_some_values_only() {
    let root = |accuracy: &str| {
        format!(
            r#"func.func @main() -> tensor<f32> {{
              %x = stablehlo.constant dense<0.0> : tensor<f32>
              %r = "stablehlo.sqrt"(%x) {{result_accuracy = #stablehlo.result_accuracy<{accuracy}>}}
                : (tensor<f32>) -> tensor<f32>
              return %r : tensor<f32>
            }}"#
        )
    };
    assert_eq!(judge(&root("atol = 0.000000e+00, mode = #stablehlo.result_accuracy_mode<DEFAULT>")), (0, Ok(vec![0])));
    assert_unknown(&root("ulps = 900, mode = #stablehlo.result_accuracy_mode<TOLERANCE>"), "result_accuracy");
}

#[test]
fn a_step_of_integers_wraps() {
    let (unchecked, lanes) =
        judge("func.func @main() -> vector<258xi8> { %s = vector.step : vector<258xi8> return %s : vector<258xi8> }");
    assert_eq!((unchecked, &lanes.unwrap()[254..]), (0, &[254, 255, 0, 1][..]));
}

#[test]
fn pack_and_unpack_write_their_memrefs() {
    let text = "memref.global @g : memref<2x3xi8> = dense<[[1, 2, 3], [4, 5, 6]]>
    func.func @main() -> memref<3x2xi8> {
      %plain = memref.get_global @g : memref<2x3xi8>
      %packed = memref.alloc() : memref<1x3x2xi8>
      %flipped = memref.alloc() : memref<3x2xi8>
      linalg.pack %plain inner_dims_pos = [0] inner_tiles = [2] into %packed : memref<2x3xi8> -> memref<1x3x2xi8>
      linalg.unpack %packed outer_dims_perm = [1, 0] inner_dims_pos = [1] inner_tiles = [2] into %flipped
        : memref<1x3x2xi8> -> memref<3x2xi8>
      return %flipped : memref<3x2xi8>
    }";
    assert_eq!(judge(text), (0, Ok(vec![1, 4, 2, 5, 3, 6])));
}
