// plumbline: 1
// id: invalid-output-9ce9e3e1
// kind: invalid-output
// passes: --convert-tensor-to-linalg
// affects: mlir@21 mlir@22
// expect: compiles
// got: offset 0 is out-of-bounds: 0 >= 0
// why: padding an empty tensor is valid, but the insertion that replaces it is refused as out of bounds.
func.func @main(%arg0: tensor<0x0xi32>, %arg1: index, %arg2: i32) -> tensor<0x1xi32> {
  %padded = tensor.pad %arg0 low[0, %arg1] high[0, 0] {
  ^bb0(%arg3: index, %arg4: index):
    tensor.yield %arg2 : i32
  } : tensor<0x0xi32> to tensor<0x1xi32>
  return %padded : tensor<0x1xi32>
}
