// plumbline: 1
// id: internal-error-a7c47de8
// kind: internal-error
// passes: none
// affects: iree@3.14.0
// expect: compiles
// got: 'stablehlo.transpose' op inferred type(s) _ are incompatible with return type(s) of operation _
// why: a broadcast that only permutes becomes a transpose with the inverse of the right permutation.
func.func @main(%arg0: tensor<1x2x2xi32>) -> tensor<2x2x1xi32> {
  %0 = stablehlo.broadcast_in_dim %arg0, dims = [2, 0, 1] : (tensor<1x2x2xi32>) -> tensor<2x2x1xi32>
  return %0 : tensor<2x2x1xi32>
}
