// plumbline: 1
// id: wrong-result-4e176ed1
// kind: wrong-result
// passes: none
// run: native
// affects: stablehlo@0.12.1
// arg: dense<0>
// arg: dense<4294967295>
// arg: dense<0>
// arg: dense<1>
// arg: dense<0>
// expect: dense<[[[1], [0]]]>
// got: dense<[[[0], [1]]]>
// native: shows-it
// why: the largest `ui32` index clamps to the last position, but the interpreter reads it as -1.
module {
  func.func @main(%arg0: tensor<1x1x1xui32>, %arg1: tensor<ui32>, %arg2: tensor<ui32>, %arg3: tensor<1x2x1xui32>, %arg4: tensor<ui32>) -> tensor<1x2x1xui32> {
    %0 = stablehlo.dynamic_update_slice %arg3, %arg0, %arg4, %arg1, %arg2 : (tensor<1x2x1xui32>, tensor<1x1x1xui32>, tensor<ui32>, tensor<ui32>, tensor<ui32>) -> tensor<1x2x1xui32>
    return %0 : tensor<1x2x1xui32>
  }
}
