// plumbline: 1
// id: invalid-output-affine-loop-unroll-jam-fcf4573b
// kind: invalid-output
// passes: --affine-loop-unroll-jam
// affects: mlir@16 mlir@19 mlir@21 mlir@22
// expect: compiles
// got: operand #1 does not dominate this use
// why: the jammed copies use an inner loop's result before it is defined.
func.func @main(%arg0: memref<1x1xindex>, %arg1: index) {
  affine.for %arg2 = 0 to 4 {
    %0 = affine.for %arg3 = 1 to 3 step 3 iter_args(%arg4 = %arg2) -> (index) {
      affine.yield %arg3 : index
    }
    affine.store %0, %arg0[%arg2, %arg1] : memref<1x1xindex>
  }
  return
}
