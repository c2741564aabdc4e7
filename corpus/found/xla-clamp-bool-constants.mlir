// plumbline: 1
// id: wrong-result-a131e13d
// kind: wrong-result
// passes: none
// run: native
// affects: xla@0.12.1
// expect: dense<false>
// got: dense<true>
// native: shows-it
// why: `false` clamped between `false` and `true` is `false`, but with constant operands it gives `true`.
module {
  func.func @main() -> tensor<i1> {
    %c = stablehlo.constant dense<false> : tensor<i1>
    %c_0 = stablehlo.constant dense<true> : tensor<i1>
    %0 = stablehlo.clamp %c, %c, %c_0 : tensor<i1>
    return %0 : tensor<i1>
  }
}
