// plumbline: 1
// id: wrong-result-stablehlo-refine-shapes-5cd2bc7c
// kind: wrong-result
// passes: --stablehlo-refine-shapes
// affects: stablehlo@0.12.1
// expect: dense<true>
// got: dense<false>
// native: shows-it
// why: `add` of booleans is logical or, but the fold wraps `true + true` to `false`.
module {
  func.func @main() -> tensor<i1> {
    %c = stablehlo.constant dense<true> : tensor<i1>
    %0 = stablehlo.add %c, %c : tensor<i1>
    return %0 : tensor<i1>
  }
}
