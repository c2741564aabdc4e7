// plumbline: 1
// id: wrong-result-stablehlo-legalize-to-linalg-4cd798b3
// kind: wrong-result
// passes: --stablehlo-legalize-to-linalg
// affects: stablehlo@0.12.1
// arg: dense<1>
// arg: dense<4294967295>
// expect: dense<[[[4294967295]]]>
// got: dense<[[[18446744073709551615]]]>
// native: not-run
// why: unsigned operands are sign-extended to the wider result.
module {
  func.func @main(%arg0: tensor<1x1xui32>, %arg1: tensor<1x1xui32>) -> tensor<1x1x1xui64> {
    %0 = stablehlo.dot_general %arg0, %arg1, batching_dims = [0] x [0], contracting_dims = [] x [] : (tensor<1x1xui32>, tensor<1x1xui32>) -> tensor<1x1x1xui64>
    return %0 : tensor<1x1x1xui64>
  }
}
