// plumbline: 1
// id: wrong-result-tosa-to-linalg-named-6af9f58d
// kind: wrong-result
// passes: --tosa-to-linalg-named
// affects: mlir@16 mlir@19 mlir@21 mlir@22
// arg: dense<0xFF800000>
// expect: dense<[[[[0xFF800000]]]]>
// got: dense<[[[[-3.4028235e38]]]]>
// native: shows-it
// why: the maximum of -infinity is -infinity, but the pooling starts from the lowest finite value.
func.func @main(%arg0: tensor<1x1x1x1xf32>) -> tensor<1x1x1x1xf32> {
  %0 = tosa.max_pool2d %arg0 {kernel = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x1x1x1xf32>) -> tensor<1x1x1x1xf32>
  return %0 : tensor<1x1x1x1xf32>
}
