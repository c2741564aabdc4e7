// plumbline: 1
// id: invalid-output-19cb3f96
// kind: invalid-output
// passes: --convert-vector-to-scf
// affects: mlir@16 mlir@21 mlir@22
// expect: compiles
// got: 'vector.mask' op expects a MaskableOpInterface within the mask region
// why: the transfer is expanded inside its `vector.mask`, which may hold only one maskable op.
func.func @main(%arg0: memref<1x1xf32>, %arg1: index, %arg2: vector<1xi1>, %arg3: vector<1xf32>, %arg4: index) {
  vector.mask %arg2 { vector.transfer_write %arg3, %arg0[%arg1, %arg4] {in_bounds = [true], permutation_map = affine_map<(d0, d1) -> (d0)>} : vector<1xf32>, memref<1x1xf32> } : vector<1xi1>
  return
}
