// plumbline: 1
// id: invalid-output-remove-dead-values-c1ba7f9e
// kind: invalid-output
// passes: --remove-dead-values
// affects: mlir@21 mlir@22
// expect: compiles
// got: null operand found
// why: one result of the op is returned, but the pass leaves a null operand in its place.
func.func @main(%arg0: memref<1x1x1x1xf32>) -> index {
  %base_buffer, %offset, %sizes:4, %strides:4 = memref.extract_strided_metadata %arg0 : memref<1x1x1x1xf32> -> memref<f32>, index, index, index, index, index, index, index, index, index
  return %offset : index
}
