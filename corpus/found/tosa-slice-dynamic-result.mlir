// plumbline: 1
// id: invalid-output-b3797b0c
// kind: invalid-output
// passes: --tosa-to-tensor
// affects: mlir@16 mlir@19 mlir@21 mlir@22
// expect: compiles
// got: expected type to be 'tensor<1x1xf32>' or a rank-reduced version. (size mismatch)
// why: the sizes are constants and the result's type is dynamic, which the `extract_slice` that replaces it may not be.
func.func @main(%arg0: tensor<?x?xf32>) -> tensor<?x1xf32> {
  %0 = tosa.const_shape  {values = dense<0> : tensor<2xindex>} : () -> !tosa.shape<2>
  %1 = tosa.const_shape  {values = dense<1> : tensor<2xindex>} : () -> !tosa.shape<2>
  %2 = tosa.slice %arg0, %0, %1 : (tensor<?x?xf32>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<?x1xf32>
  return %2 : tensor<?x1xf32>
}
