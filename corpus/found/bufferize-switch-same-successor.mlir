// plumbline: 1
// id: invalid-output-5ecb39ea
// kind: invalid-output
// passes: --one-shot-bufferize=bufferize-function-boundaries=true
// affects: mlir@19 mlir@21 mlir@22
// expect: compiles
// got: type mismatch for bb argument #0 of successor #1
// why: the switch names one block twice, and only one of the two operands is bufferized.
func.func @main(%0: tensor<i32>, %1: tensor<i32>, %2: i32) {
  "cf.switch"(%2, %1, %0)[^bb1, ^bb1] {case_operand_segments = array<i32: 1>, case_values = dense<2147483647> : vector<i32>, operandSegmentSizes = array<i32: 1, 1, 1>} : (i32, tensor<i32>, tensor<i32>) -> ()
^bb1(%3: tensor<i32>):
  return
}
