// plumbline: 1
// id: wrong-result-stablehlo-legalize-to-linalg-4510f1ca
// kind: wrong-result
// passes: --stablehlo-legalize-to-linalg
// affects: stablehlo@0.12.1
// arg: dense<0>
// arg: dense<512>
// expect: dense<0>
// got: dense<1>
// native: not-run
// why: 0 to the power of 512 is 0, but the lowering reads only the exponent's low bits.
module {
  func.func @main(%arg0: tensor<i32>, %arg1: tensor<i32>) -> tensor<i32> {
    %0 = stablehlo.power %arg0, %arg1 : tensor<i32>
    return %0 : tensor<i32>
  }
}
