// plumbline: 1
// id: internal-error-afc65bc5
// kind: internal-error
// passes: none
// affects: xla@0.12.1
// expect: compiles
// got: during context [hlo verifier]: Expected the sort_dimension _ of sort to be non-negative and smaller than the rank _ of the operand(s).
// why: the specification lets a sort's dimension count from the end.
module {
  func.func @main(%arg0: tensor<1x1x1xi32>, %arg1: tensor<1x1x1xi32>) -> tensor<1x1x1xi32> {
    %c = stablehlo.constant dense<false> : tensor<i1>
    %0:2 = "stablehlo.sort"(%arg0, %arg1) <{dimension = -3 : i64}> ({
    ^bb0(%arg2: tensor<i32>, %arg3: tensor<i32>, %arg4: tensor<i32>, %arg5: tensor<i32>):
      stablehlo.return %c : tensor<i1>
    }) : (tensor<1x1x1xi32>, tensor<1x1x1xi32>) -> (tensor<1x1x1xi32>, tensor<1x1x1xi32>)
    return %0#0 : tensor<1x1x1xi32>
  }
}
