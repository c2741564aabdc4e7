// plumbline: 1
// id: internal-error-6fd70ae1
// kind: internal-error
// passes: none
// affects: xla@0.12.1
// expect: compiles
// got: during context [hlo verifier]: Shape mismatch between to_apply computation parameter and operand _
// why: the specification lets a reduction's body promote its elements.
module {
  func.func @main(%arg0: tensor<1xf32>, %arg1: tensor<f32>) -> tensor<4xf64> {
    %0 = "stablehlo.reduce_window"(%arg0, %arg1) <{padding = dense<[[1, 2]]> : tensor<1x2xi64>, window_dimensions = array<i64: 1>}> ({
    ^bb0(%arg2: tensor<f64>, %arg3: tensor<f64>):
      stablehlo.return %arg2 : tensor<f64>
    }) : (tensor<1xf32>, tensor<f32>) -> tensor<4xf64>
    return %0 : tensor<4xf64>
  }
}
