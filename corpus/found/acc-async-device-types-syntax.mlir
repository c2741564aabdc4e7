// plumbline: 1
// id: invalid-output-174f4e37
// kind: invalid-output
// passes: none
// run: round-trip
// affects: mlir@21 mlir@22
// expect: compiles
// got: its own parser refuses the output: expected ','
// why: the printer writes the `async` clause's device types in a form that the parser refuses.
func.func @main(%0: memref<?xi32>) {
  %1 = "acc.create"(%0) {asyncOnly = [#acc.device_type<nvidia>, #acc.device_type<multicore>], operandSegmentSizes = array<i32: 1, 0, 0, 0>, varType = i32} : (memref<?xi32>) -> memref<?xi32>
  return
}
