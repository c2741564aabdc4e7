// plumbline: 1
// id: wrong-result-stablehlo-legalize-to-linalg-266f594f
// kind: wrong-result
// passes: --stablehlo-legalize-to-linalg
// affects: stablehlo@0.12.1
// arg: dense<true>
// arg: dense<true>
// expect: dense<true>
// got: dense<false>
// native: not-run
// why: `add` of booleans is logical or, but it is lowered to `arith.addi`, which wraps.
module {
  func.func @main(%arg0: tensor<i1>, %arg1: tensor<i1>) -> tensor<i1> {
    %0 = stablehlo.add %arg0, %arg1 : tensor<i1>
    return %0 : tensor<i1>
  }
}
