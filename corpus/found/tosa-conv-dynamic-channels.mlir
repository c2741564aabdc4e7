// plumbline: 1
// id: wrong-result-tosa-to-linalg-named-6d44f81f
// kind: wrong-result
// passes: --tosa-to-linalg-named
// affects: mlir@19 mlir@21 mlir@22
// arg: dense<0.0>
// expect: dense<[[[[0.0, 0.0]]]]>
// got: undefined behaviour: the operands' sizes differ at run time, in linalg.conv_2d_nhwc_fhwc(dense<[[[[0.0]]]]> : tensor<1x1x1x1xf32>, dense<[[[[0.0]]], [[[0.0]]]]> : tensor<2x1x1x1xf32>, dense<[[[[0.0]]]]> : tensor<1x1x1x1xf32>)
// native: shows-it
// why: the result has as many channels as the weights have filters, but a dynamic count is taken from the input.
func.func @main(%arg0: tensor<1x1x1x1xf32>) -> tensor<?x?x?x?xf32> {
  %0 = "tosa.const"() <{values = dense<0.000000e+00> : tensor<1xf32>}> : () -> tensor<1xf32>
  %1 = "tosa.const"() <{values = dense<0.000000e+00> : tensor<2x1x1x1xf32>}> : () -> tensor<2x1x1x1xf32>
  %2 = tosa.conv2d %arg0, %1, %0, %0, %0 {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x1x1x1xf32>, tensor<2x1x1x1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<?x?x?x?xf32>
  return %2 : tensor<?x?x?x?xf32>
}
