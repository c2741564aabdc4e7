// plumbline: 1
// id: wrong-result-tosa-to-linalg-76b62623
// kind: wrong-result
// passes: --tosa-to-linalg
// affects: mlir@16 mlir@19 mlir@21 mlir@22
// expect: dense<[[[[0]], [[0]], [[0]], [[8]], [[16]], [[24]]]]>
// got: dense<[[[[-16]], [[-8]], [[0]], [[8]], [[16]], [[24]]]]>
// native: shows-it
// why: rows before the first repeat it, but the lowering extrapolates them.
func.func @main() -> tensor<1x6x1x1xi32> {
  %0 = tosa.const_shape  {values = dense<-3> : tensor<2xindex>} : () -> !tosa.shape<2>
  %1 = tosa.const_shape  {values = dense<-2> : tensor<2xindex>} : () -> !tosa.shape<2>
  %2 = tosa.const_shape  {values = dense<[3, 1, 4, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %3 = "tosa.const"() <{values = dense<[[[[0]], [[2]], [[0]]]]> : tensor<1x3x1x1xi8>}> : () -> tensor<1x3x1x1xi8>
  %4 = tosa.resize %3, %2, %1, %0 {mode = BILINEAR} : (tensor<1x3x1x1xi8>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x6x1x1xi32>
  return %4 : tensor<1x6x1x1xi32>
}
