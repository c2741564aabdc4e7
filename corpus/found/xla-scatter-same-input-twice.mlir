// plumbline: 1
// id: wrong-result-ebafd750
// kind: wrong-result
// passes: none
// run: native
// affects: xla@0.12.1
// arg: dense<0>
// arg: dense<1>
// arg: dense<0>
// arg: dense<0>
// expect: dense<[1]>
// got: dense<[0]>
// native: shows-it
// why: each input of a scatter has its own result, but with one tensor as both inputs the first result loses its update.
module {
  func.func @main(%arg0: tensor<2xi32>, %arg1: tensor<2xi32>, %arg2: tensor<1xi32>, %arg3: tensor<2xi32>) -> tensor<1xi32> {
    %0:2 = "stablehlo.scatter"(%arg2, %arg2, %arg0, %arg1, %arg3) <{scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}> ({
    ^bb0(%arg4: tensor<i32>, %arg5: tensor<i32>, %arg6: tensor<i32>, %arg7: tensor<i32>):
      stablehlo.return %arg6, %arg5 : tensor<i32>, tensor<i32>
    }) : (tensor<1xi32>, tensor<1xi32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>) -> (tensor<1xi32>, tensor<1xi32>)
    return %0#0 : tensor<1xi32>
  }
}
