//! Syntax and rules of `linalg` and `affine`.

use plumbline_ir::{parse, verify};

const ARGS: &str = "%a: tensor<2x3xi8>, %b: tensor<3x2xi8>, %c: tensor<2x2xi32>, %v: tensor<2xi32>, \
    %i: tensor<1x5x1xf32>, %k: tensor<2xf32>, %o: tensor<1x2x1xf32>, %m: memref<4xi32>, %n: index, %x: i32";

fn broken(body: &str) -> Vec<String> {
    let module = parse(&format!("func.func @f({ARGS}) {{ {body} return }}")).unwrap();
    let printed = module.to_string();
    assert_eq!(parse(&printed).unwrap().to_string(), printed);
    let verdict = verify(&module);
    assert!(verdict.unchecked.is_empty());
    verdict.violations.iter().map(|violation| violation.rule.to_string()).collect()
}

#[test]
fn custom_syntax_gives_well_typed_ops() {
    let body = "
        linalg.matmul ins(%a, %b : tensor<2x3xi8>, tensor<3x2xi8>) outs(%c : tensor<2x2xi32>) -> tensor<2x2xi32>
        linalg.pooling_nwc_max {strides = dense<3> : tensor<1xi64>} ins(%i, %k : tensor<1x5x1xf32>, tensor<2xf32>)
            outs(%o : tensor<1x2x1xf32>) -> tensor<1x2x1xf32>
        linalg.map { arith.addi } ins(%v, %v : tensor<2xi32>, tensor<2xi32>) outs(%v : tensor<2xi32>)
        linalg.map ins(%v : tensor<2xi32>) outs(%v : tensor<2xi32>) (%e: i32) { linalg.yield %e : i32 }
        linalg.reduce { arith.addi } ins(%c : tensor<2x2xi32>) outs(%v : tensor<2xi32>) dimensions = [0]
        linalg.transpose ins(%a : tensor<2x3xi8>) outs(%b : tensor<3x2xi8>) permutation = [1, 0]
        linalg.elementwise kind=#linalg.elementwise_kind<negf> ins(%k : tensor<2xf32>) outs(%k : tensor<2xf32>) -> tensor<2xf32>
        linalg.unpack %c inner_dims_pos = [0] inner_tiles = [2] into %v : tensor<2x2xi32> -> tensor<2xi32>
        linalg.fill ins(%x : i32) outs(%m : memref<4xi32>)
        affine.for %j = max affine_map<()[s] -> (s, 0)>()[%n] to %n step 2 iter_args(%y = %x) -> i32 {
            affine.if affine_set<(d) : (d >= 0)>(%j) { affine.store %y, %m[%j + symbol(%n)] : memref<4xi32> }
            affine.yield %y : i32
        }
        affine.parallel (%p) = (0) to (min(%n, 3)) reduce (\"muli\") -> i32 { affine.yield %x : i32 }
        affine.linearize_index disjoint [%n, %n] by (%n, 2) : index";
    assert_eq!(broken(body), [""; 0]);
}

#[test]
fn each_mistake_breaks_its_rule() {
    let cases = [
        (
            "linalg.matmul ins(%a, %a : tensor<2x3xi8>, tensor<2x3xi8>) outs(%c : tensor<2x2xi32>) -> tensor<2x2xi32>",
            "shapes-agree",
        ),
        (
            "linalg.pooling_nwc_max {strides = dense<4> : tensor<1xi64>} ins(%i, %k : tensor<1x5x1xf32>, tensor<2xf32>)
                outs(%o : tensor<1x2x1xf32>) -> tensor<1x2x1xf32>",
            "shapes-agree",
        ),
        ("linalg.fill ins(%x : i32) outs(%v : tensor<2xi32>)", "result-types"),
        ("linalg.transpose ins(%a : tensor<2x3xi8>) outs(%b : tensor<3x2xi8>) permutation = [0, 1]", "permuted-shape"),
        (
            "linalg.pack %v inner_dims_pos = [0] inner_tiles = [2] into %c : tensor<2xi32> -> tensor<2x2xi32>",
            "packed-shape",
        ),
        ("affine.for %j = 0 to 2 { affine.load %m[symbol(%j)] : memref<4xi32> }", "valid-symbols"),
        ("scf.for %j = %n to %n step %n { affine.load %m[%j] : memref<4xi32> }", "valid-dimensions"),
        ("affine.for %j = 0 to 2 step 0 { }", "positive-step"),
    ];
    for (body, rule) in cases {
        assert_eq!(broken(body), [rule], "{body}");
    }
}
