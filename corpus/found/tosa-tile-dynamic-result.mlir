// plumbline: 1
// id: invalid-output-76ff2330
// kind: invalid-output
// passes: --tosa-to-linalg
// affects: mlir@16 mlir@21 mlir@22
// expect: compiles
// got: 'tosa.reshape' op expected at most one target dimension to be -1
// why: with two dynamic sizes in the result, the lowering makes a reshape with two sizes of -1.
func.func @main() -> tensor<?x?x1xf32> {
  %0 = "tosa.const"() <{values = dense<0.000000e+00> : tensor<1x1x1xf32>}> : () -> tensor<1x1x1xf32>
  %1 = tosa.const_shape  {values = dense<1> : tensor<3xindex>} : () -> !tosa.shape<3>
  %2 = tosa.tile %0, %1 : (tensor<1x1x1xf32>, !tosa.shape<3>) -> tensor<?x?x1xf32>
  return %2 : tensor<?x?x1xf32>
}
