// plumbline: 1
// id: wrong-result-8471e702
// kind: wrong-result
// passes: none
// run: native
// affects: xla@0.12.1
// arg: dense<[[[0xFFF0000000000000, 0.0]]]>
// arg: dense<0.0>
// expect: dense<[[[0xFFF8000000000000, 0.0]]]>
// got: dense<[[[0xFFF8000000000000, 0xFFF8000000000000]]]>
// native: shows-it
// why: an infinity in one feature group makes another group's result NaN.
module {
  func.func @main(%arg0: tensor<1x1x2xf64>, %arg1: tensor<1x2x1xf64>) -> tensor<1x1x2xf64> {
    %0 = stablehlo.convolution(%arg0, %arg1) dim_numbers = [b, 0, f]x[i, o, 0]->[0, b, f], window = {} {batch_group_count = 1 : i64, feature_group_count = 2 : i64} : (tensor<1x1x2xf64>, tensor<1x2x1xf64>) -> tensor<1x1x2xf64>
    return %0 : tensor<1x1x2xf64>
  }
}
