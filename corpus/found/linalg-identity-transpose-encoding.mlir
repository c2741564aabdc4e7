// plumbline: 1
// id: invalid-output-canonicalize-2134c0da
// kind: invalid-output
// passes: --canonicalize
// affects: mlir@19 mlir@21 mlir@22
// expect: compiles
// got: type of return operand 0 ('tensor<1x1xf32>') doesn't match function result type ('tensor<1x1xf32, "a">') in function @main
// why: the transpose is replaced by its input, whose type lacks the result's encoding.
func.func @main(%arg0: tensor<1x1xf32>, %arg1: tensor<1x1xf32, "a">) -> tensor<1x1xf32, "a"> {
  %transposed = linalg.transpose ins(%arg0 : tensor<1x1xf32>) outs(%arg1 : tensor<1x1xf32, "a">) permutation = [0, 1] 
  return %transposed : tensor<1x1xf32, "a">
}
