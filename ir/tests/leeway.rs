//! Where MLIR allows, on purpose, more than an op's usual form. Each rule is tried on both sides of its edge.

use plumbline_ir::{parse, verify};

/// The rules that one op breaks, given these arguments.
fn broken(args: &str, op: &str) -> Vec<String> {
    let module = parse(&format!("func.func @f({args}) {{ {op}\n return }}")).unwrap();
    verify(&module).violations.iter().map(|violation| violation.name()).collect()
}

#[test]
fn an_unranked_operand_does_not_widen_a_broadcast() {
    let sum = |result: &str| {
        let op = format!(r#"%r = "tosa.add"(%a, %b) : (tensor<*xf32>, tensor<1x3xf32>) -> tensor<{result}xf32>"#);
        broken("%a: tensor<*xf32>, %b: tensor<1x3xf32>", &op)
    };
    assert_eq!(sum("2x3"), ["tosa.add.result-shape"]);
    assert_eq!(["1x3", "?x3", "*"].map(sum).concat(), [""; 0]);
}

#[test]
fn a_zero_point_of_rescale_needs_only_the_width_of_its_tensor() {
    let rescale = |input: &str| {
        let op = format!(
            r#"%r = "tosa.rescale"(%x, %m, %z, %z, %z) {{input_unsigned = true, output_unsigned = false,
                 per_channel = false, rounding_mode = #tosa.rounding_mode<SINGLE_ROUND>, scale32 = true}}
               : (tensor<2x{input}>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<2xi8>"#
        );
        broken(&format!("%x: tensor<2x{input}>, %m: tensor<1xi32>, %z: tensor<1xi8>"), &op)
    };
    assert_eq!(rescale("ui16"), ["tosa.rescale.zero-point-types"]);
    assert_eq!(["i8", "ui8"].map(rescale).concat(), [""; 0]);
}

#[test]
fn a_loop_of_contract_may_index_the_output_alone_but_not_one_input_alone() {
    let contract = |left: &str, output: &str| {
        let maps = [left, "k", output].map(|results| format!("affine_map<(i, k) -> ({results})>")).join(", ");
        let [left, output] =
            [left, output].map(|results| format!("memref<{}f32>", "3x".repeat(results.len().div_ceil(2))));
        let op =
            format!("linalg.contract indexing_maps = [{maps}] ins(%a, %b : {left}, memref<3xf32>) outs(%c : {output})");
        broken(&format!("%a: {left}, %b: memref<3xf32>, %c: {output}"), &op)
    };
    assert_eq!(contract("i,k", ""), ["linalg.contract.contraction-maps"]);
    assert_eq!([contract("k", "i"), contract("i,k", "i")].concat(), [""; 0]);
}

#[test]
fn the_carry_of_a_sum_may_have_a_dynamic_size_for_a_static_one() {
    let carry =
        |ty: &str| broken("%x: tensor<2xi8>", &format!("%s, %c = arith.addui_extended %x, %x : tensor<2xi8>, {ty}"));
    assert_eq!(carry("tensor<3xi1>"), ["arith.addui_extended.same-shape"]);
    assert_eq!(["tensor<2xi1>", "tensor<?xi1>"].map(carry).concat(), [""; 0]);
}
