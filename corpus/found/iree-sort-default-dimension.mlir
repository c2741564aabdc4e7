// plumbline: 1
// id: internal-error-0a3fda9b
// kind: internal-error
// passes: none
// affects: iree@3.14.0
// expect: compiles
// got: 'iree_linalg_ext.sort' op dimension must be within (_, _]
// why: a sort's dimension is -1 by default, and counts from the end.
func.func @main(%arg0: tensor<1xf32>, %arg1: tensor<i1>, %arg2: tensor<1xi32>) -> tensor<1xf32> {
  %0:2 = "stablehlo.sort"(%arg0, %arg2) ({
  ^bb0(%arg3: tensor<f32>, %arg4: tensor<f32>, %arg5: tensor<i32>, %arg6: tensor<i32>):
    stablehlo.return %arg1 : tensor<i1>
  }) : (tensor<1xf32>, tensor<1xi32>) -> (tensor<1xf32>, tensor<1xi32>)
  return %0#0 : tensor<1xf32>
}
