//! The rules of `tosa` that follow MLIR's documents and not the specification.

use plumbline_ir::{parse, verify};

#[test]
fn an_unranked_operand_does_not_widen_a_broadcast() {
    let broken = |result: &str| {
        let text = format!(
            r#"func.func @f(%a: tensor<*xf32>, %b: tensor<1x3xf32>) {{
                 %r = "tosa.add"(%a, %b) : (tensor<*xf32>, tensor<1x3xf32>) -> tensor<{result}xf32>
                 return
               }}"#
        );
        verify(&parse(&text).unwrap()).violations.iter().map(|violation| violation.name()).collect::<Vec<_>>()
    };
    assert_eq!(broken("2x3"), ["tosa.add.result-shape"]);
    assert_eq!(["1x3", "?x3", "*"].map(broken).concat(), [""; 0]);
}
