// plumbline: 1
// id: invalid-output-3207547f
// kind: invalid-output
// passes: --canonicalize
// affects: mlir@21 mlir@22
// expect: compiles
// got: 'affine.for' op expected upper bound map to have at least one result
// why: inside a loop that never runs, every result of a `min` bound is dropped as redundant.
func.func @main(%arg0: memref<1xi32>, %arg1: i32, %arg2: index) {
  affine.for %arg3 = 0 to 0 {
    affine.for %arg4 = affine_map<(d0) -> (d0)>(%arg3) to min affine_map<(d0) -> (1, d0 + 2)>(%arg3) step 2 {
      affine.store %arg1, %arg0[%arg2] : memref<1xi32>
    }
  }
  return
}
