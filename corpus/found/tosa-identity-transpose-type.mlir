// plumbline: 1
// id: invalid-output-canonicalize-b597f114
// kind: invalid-output
// passes: --canonicalize
// affects: mlir@21 mlir@22
// expect: compiles
// got: type of return operand 0 ('tensor<1xi32>') doesn't match function result type ('tensor<?xi32>') in function @main
// why: the transpose is replaced by its input, whose type is static where the result's is dynamic.
func.func @main(%arg0: tensor<1xi32>) -> tensor<?xi32> {
  %0 = tosa.transpose %arg0 {perms = array<i32: 0>} : (tensor<1xi32>) -> tensor<?xi32>
  return %0 : tensor<?xi32>
}
