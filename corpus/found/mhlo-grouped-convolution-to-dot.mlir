// plumbline: 1
// id: wrong-result-canonicalize-380feed6
// kind: wrong-result
// passes: --stablehlo-legalize-to-hlo --canonicalize
// affects: stablehlo@0.12.1
// arg: dense<[[0, -2, 0], [0, 0, 0]]>
// arg: dense<1>
// expect: dense<[[-2], [0]]>
// got: dense<[[0], [-2]]>
// native: shows-it
// why: the rewrite to a dot product reshapes the kernel as if its input features came first.
module {
  func.func @main(%arg0: tensor<2x3xi32>, %arg1: tensor<1x6xi32>) -> tensor<2x1xi32> {
    %0 = stablehlo.convolution(%arg1, %arg0) dim_numbers = [b, f]x[o, i]->[f, b], window = {} {batch_group_count = 1 : i64, feature_group_count = 2 : i64} : (tensor<1x6xi32>, tensor<2x3xi32>) -> tensor<2x1xi32>
    return %0 : tensor<2x1xi32>
  }
}
