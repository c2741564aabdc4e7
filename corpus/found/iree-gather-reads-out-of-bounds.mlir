// plumbline: 1
// id: wrong-result-b8ff8e79
// kind: wrong-result
// passes: none
// run: native
// affects: iree@3.14.0
// arg: dense<0.0>
// arg: dense<-1>
// expect: dense<[[0.0, 0.0]]>
// got: dense<[[3.0662e-41, 3.0662e-41]]>
// native: shows-it
// why: a start index of -1 must be clamped to 0, but the memory before the operand is read.
func.func @main(%arg0: tensor<2xf32>, %arg1: tensor<1x2x1xi32>) -> tensor<1x2xf32> {
  %0 = "stablehlo.gather"(%arg0, %arg1) <{dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 2>, slice_sizes = array<i64: 1>}> : (tensor<2xf32>, tensor<1x2x1xi32>) -> tensor<1x2xf32>
  return %0 : tensor<1x2xf32>
}
