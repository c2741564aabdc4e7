// plumbline: 1
// id: invalid-output-affine-loop-fusion-992e2920
// kind: invalid-output
// passes: --affine-loop-fusion
// affects: mlir@19 mlir@21 mlir@22
// expect: compiles
// got: operand #0 does not dominate this use
// why: after fusion, a value is used where its definition does not dominate.
func.func @main(%arg0: memref<1xi1>, %arg1: i1, %arg2: index) {
  affine.for %arg3 = 0 to 3 {
    affine.for %arg4 = 2 to 2 step 2 {
    }
    affine.for %arg4 = %arg2 to 2 {
      affine.for %arg5 = 0 to affine_map<(d0) -> (d0 + 1)>(%arg4) step 3 {
        affine.store %arg1, %arg0[%arg4] : memref<1xi1>
      }
    }
  }
  return
}
