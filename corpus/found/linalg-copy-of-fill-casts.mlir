// plumbline: 1
// id: invalid-output-1a1fc75f
// kind: invalid-output
// passes: --canonicalize
// affects: mlir@22
// expect: compiles
// got: 'linalg.fill' op expected fill value type ('i32') to match output element type ('f32')
// why: the copy converts `i32` to `f32`, and the fill that replaces it may not.
func.func @main(%arg0: tensor<f32>, %arg1: i32, %arg2: tensor<i32>) -> tensor<f32> {
  %0 = linalg.fill ins(%arg1 : i32) outs(%arg2 : tensor<i32>) -> tensor<i32>
  %1 = linalg.copy ins(%0 : tensor<i32>) outs(%arg0 : tensor<f32>) -> tensor<f32>
  return %1 : tensor<f32>
}
