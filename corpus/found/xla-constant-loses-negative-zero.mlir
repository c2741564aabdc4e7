// plumbline: 1
// id: wrong-result-0c113af0
// kind: wrong-result
// passes: none
// run: native
// affects: xla@0.12.1
// expect: dense<[-0.0, 1.0]>
// got: dense<[0.0, 1.0]>
// native: shows-it
// why: the constant `[-0, 1]` comes back as `[0, 1]`.
module {
  func.func @main() -> tensor<2xf32> {
    %cst = stablehlo.constant dense<[-0.000000e+00, 1.000000e+00]> : tensor<2xf32>
    return %cst : tensor<2xf32>
  }
}
