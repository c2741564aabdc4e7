// plumbline: 1
// id: wrong-result-tosa-to-linalg-33258af1
// kind: wrong-result
// passes: --tosa-to-linalg
// affects: mlir@16 mlir@19 mlir@21 mlir@22
// expect: dense<[[[0xFF800000]]]>
// got: dense<[[[-3.4028235e38]]]>
// native: shows-it
// why: the maximum of -infinity is -infinity, but the reduction starts from the lowest finite value.
func.func @main() -> tensor<1x1x1xf32> {
  %0 = "tosa.const"() <{values = dense<0xFF800000> : tensor<1x1x2xf32>}> : () -> tensor<1x1x2xf32>
  %1 = tosa.reduce_max %0 {axis = 2 : i32} : (tensor<1x1x2xf32>) -> tensor<1x1x1xf32>
  return %1 : tensor<1x1x1xf32>
}
