// plumbline: 1
// id: wrong-result-95f1c47f
// kind: wrong-result
// passes: none
// run: native
// affects: iree@3.14.0
// arg: dense<0>
// arg: dense<1>
// expect: dense<[1, 1, 0, 1, 1, 0, 1, 1, 0, 1, 1, 0, 1, 1, 0, 1, 1, 0, 1, 1, 0, 1, 1, 0, 1, 1, 0, 1, 1, 0, 1, 1, 1, 1]>
// got: dense<[0, 1, 1, 0, 1, 1, 0, 1, 1, 0, 1, 1, 0, 1, 1, 0, 1, 1, 0, 1, 1, 0, 1, 1, 0, 1, 1, 0, 1, 1, 1, 1, 1, 1]>
// native: shows-it
// why: two pads are merged, though the second has interior padding, which also spreads the first one's edges.
func.func @main(%arg0: tensor<10xui32>, %arg1: tensor<ui32>) -> tensor<34xui32> {
  %0 = stablehlo.pad %arg0, %arg1, low = [1], high = [1], interior = [0] : (tensor<10xui32>, tensor<ui32>) -> tensor<12xui32>
  %1 = stablehlo.pad %0, %arg1, low = [-1], high = [1], interior = [2] : (tensor<12xui32>, tensor<ui32>) -> tensor<34xui32>
  return %1 : tensor<34xui32>
}
