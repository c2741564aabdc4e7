// plumbline: 1
// id: wrong-result-scf-for-loop-peeling-a71d3ffc
// kind: wrong-result
// passes: --scf-for-loop-peeling
// affects: mlir@16 mlir@19 mlir@21 mlir@22
// arg: 2
// arg: 1
// arg: 2
// arg: dense<0.0>
// arg: dense<1.0>
// expect: %arg3 = dense<0.0>, %arg4 = dense<1.0>
// got: %arg3 = dense<0.0>, %arg4 = dense<0.0>
// native: shows-it
// why: a loop from 2 to 1 never runs, but the peeled last iteration does.
func.func @main(%arg0: index, %arg1: index, %arg2: index, %arg3: memref<f32>, %arg4: memref<f32>) {
  scf.for %arg5 = %arg0 to %arg1 step %arg2 {
    memref.copy %arg3, %arg4 : memref<f32> to memref<f32>
  }
  return
}
