// plumbline: 1
// id: wrong-result-ebafd750
// kind: wrong-result
// passes: none
// run: native
// affects: iree@3.14.0
// arg: dense<1>
// arg: dense<1>
// arg: dense<0>
// expect: dense<[1]>
// got: dense<[0]>
// native: shows-it
// why: an update whose index is out of bounds must be left out, but it is stored.
func.func @main(%0: tensor<1xi32>, %1: tensor<i32>, %2: tensor<1xi32>) -> tensor<1xi32> {
  %3 = "stablehlo.scatter"(%0, %1, %2) ({
  ^bb0(%4: tensor<i32>, %5: tensor<i32>):
    "stablehlo.return"(%5) : (tensor<i32>) -> ()
  }) {scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 0>} : (tensor<1xi32>, tensor<i32>, tensor<1xi32>) -> tensor<1xi32>
  return %3 : tensor<1xi32>
}
