// plumbline: 1
// id: invalid-output-ec24a039
// kind: invalid-output
// passes: none
// run: round-trip
// affects: mlir@19 mlir@21 mlir@22
// expect: compiles
// got: its own parser refuses the output: expected non-function type
// why: with no indices, the printer ends the op with a comma that the parser refuses.
func.func @main(%0: memref<i32>, %1: i32) {
  %2 = "amdgpu.raw_buffer_atomic_cmpswap"(%1, %1, %0) {operandSegmentSizes = array<i32: 1, 1, 1, 0, 0>} : (i32, i32, memref<i32>) -> i32
  return
}
