// plumbline: 1
// id: wrong-result-6f70fe20
// kind: wrong-result
// passes: none
// run: native
// affects: xla@0.12.1
// arg: dense<[[2147483679, 0]]>
// expect: dense<[[0]]>
// got: dense<[[2147483679]]>
// native: shows-it
// why: the largest `ui32` index clamps to the last position, but as a constant it selects the first.
module {
  func.func @main(%arg0: tensor<1x2xui32>) -> tensor<1x1xui32> {
    %c = stablehlo.constant dense<0> : tensor<ui32>
    %c_0 = stablehlo.constant dense<4294967295> : tensor<ui32>
    %0 = stablehlo.dynamic_slice %arg0, %c, %c_0, sizes = [1, 1] : (tensor<1x2xui32>, tensor<ui32>, tensor<ui32>) -> tensor<1x1xui32>
    return %0 : tensor<1x1xui32>
  }
}
