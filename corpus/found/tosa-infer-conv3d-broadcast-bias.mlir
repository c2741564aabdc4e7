// plumbline: 1
// id: wrong-result-tosa-infer-shapes-1e8a6da5
// kind: wrong-result
// passes: --tosa-infer-shapes
// affects: mlir@21 mlir@22
// arg: dense<0> : tensor<2x1x1x1x1xi32>
// expect: dense<[[[[[unknown, unknown]]]]]>
// got: undefined behaviour: the operands' shapes do not suit the op, in tosa.conv3d(dense<[[[[[false]]]]]> : tensor<1x1x1x1x1xi1>, dense<[[[[[0]]]], [[[[0]]]]]> : tensor<2x1x1x1x1xi32>, dense<[0]> : tensor<1xi32>, dense<[false]> : tensor<1xi1>, dense<[0]> : tensor<1xi32>)
// native: not-run
// why: a bias of one element is broadcast, but its size is inferred as the number of output channels.
func.func @main(%arg0: tensor<?x1x?x?x?xi32>) -> tensor<1x1x?x?x?xi32> {
  %0 = "tosa.const"() <{values = dense<false> : tensor<1x1x1x1x1xi1>}> : () -> tensor<1x1x1x1x1xi1>
  %1 = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %2 = "tosa.const"() <{values = dense<false> : tensor<1xi1>}> : () -> tensor<1xi1>
  %3 = tosa.conv3d %0, %arg0, %1, %2, %1 {acc_type = i32, dilation = array<i64: 1, 1, 1>, pad = array<i64: 0, 0, 0, 0, 0, 0>, stride = array<i64: 1, 1, 1>} : (tensor<1x1x1x1x1xi1>, tensor<?x1x?x?x?xi32>, tensor<1xi32>, tensor<1xi1>, tensor<1xi32>) -> tensor<1x1x?x?x?xi32>
  return %3 : tensor<1x1x?x?x?xi32>
}
