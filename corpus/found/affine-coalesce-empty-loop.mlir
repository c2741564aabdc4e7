// plumbline: 1
// id: invalid-output-35b03fb3
// kind: invalid-output
// passes: --affine-loop-coalescing
// affects: mlir@21 mlir@22
// expect: compiles
// got: 'affine.delinearize_index' op no basis element may be statically non-positive
// why: a loop that never runs is valid, but its trip count of 0 becomes a basis of `delinearize_index`.
func.func @main(%arg0: index, %arg1: index) -> tensor<f32> {
  %0 = "tosa.const"() <{values = dense<0.000000e+00> : tensor<f32>}> : () -> tensor<f32>
  %1 = scf.for %arg2 = %arg1 to %arg1 step %arg0 iter_args(%arg3 = %0) -> (tensor<f32>) {
    %2 = scf.for %arg4 = %arg1 to %arg0 step %arg0 iter_args(%arg5 = %arg3) -> (tensor<f32>) {
      scf.yield %arg5 : tensor<f32>
    }
    scf.yield %2 : tensor<f32>
  }
  return %1 : tensor<f32>
}
