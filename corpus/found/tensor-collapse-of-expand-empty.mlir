// plumbline: 1
// id: wrong-result-canonicalize-d9ae7f52
// kind: wrong-result
// passes: --canonicalize
// affects: mlir@16 mlir@19 mlir@21 mlir@22
// arg: dense<> : tensor<1x0x1xi32>
// arg: 1
// expect: dense<> : tensor<1x0x2xi32>
// got: dense<> : tensor<1x0x1xi32>
// native: shows-it
// why: an empty tensor goes from 1x0x1 to 1x0x2, but the two reshapes are removed because their dynamic types are equal.
func.func @main(%arg0: tensor<1x0x?xi32>, %arg1: index) -> tensor<1x0x?xi32> {
  %expanded = tensor.expand_shape %arg0 [[0, 1, 2], [3, 4], [5, 6]] output_shape [1, 1, 1, 0, 2, 1, %arg1] : tensor<1x0x?xi32> into tensor<1x1x1x0x2x1x?xi32>
  %collapsed = tensor.collapse_shape %expanded [[0, 1, 2], [3], [4, 5, 6]] : tensor<1x1x1x0x2x1x?xi32> into tensor<1x0x?xi32>
  return %collapsed : tensor<1x0x?xi32>
}
