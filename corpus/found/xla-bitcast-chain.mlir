// plumbline: 1
// id: internal-error-3c00df93
// kind: internal-error
// passes: none
// affects: xla@0.12.1
// expect: compiles
// got: during context [hlo verifier]: Expected instruction to have shape equal to
// why: each bitcast is valid, but merging them gives a shape that XLA's verifier refuses.
module {
  func.func @main(%arg0: tensor<1x2xui16>) -> tensor<1x4xui8> {
    %0 = stablehlo.bitcast_convert %arg0 : (tensor<1x2xui16>) -> tensor<1xui32>
    %1 = stablehlo.bitcast_convert %0 : (tensor<1xui32>) -> tensor<1x4xui8>
    return %1 : tensor<1x4xui8>
  }
}
