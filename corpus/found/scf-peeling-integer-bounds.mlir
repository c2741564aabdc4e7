// plumbline: 1
// id: invalid-output-scf-for-loop-peeling-b74f6b37
// kind: invalid-output
// passes: --scf-for-loop-peeling
// affects: mlir@19 mlir@21 mlir@22
// expect: compiles
// got: 'affine.apply' op operand #0 must be variadic of index, but got 'i32'
// why: the loop counts in `i32`, and the pass gives its bounds to `affine.apply`, which takes only `index`.
func.func @main(%arg0: i32, %arg1: i32, %arg2: memref<1xf32>, %arg3: index, %arg4: i32, %arg5: f32) {
  scf.for %arg6 = %arg4 to %arg0 step %arg1  : i32 {
    memref.store %arg5, %arg2[%arg3] : memref<1xf32>
  }
  return
}
