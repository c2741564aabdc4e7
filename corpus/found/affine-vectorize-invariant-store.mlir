// plumbline: 1
// id: invalid-output-0e6c770e
// kind: invalid-output
// passes: --affine-super-vectorize=virtual-vector-size=2
// affects: mlir@16 mlir@19 mlir@21 mlir@22
// expect: compiles
// got: 'vector.transfer_write' op should not have broadcast dimensions
// why: a store to one element in every iteration becomes a write that broadcasts, which is not allowed.
func.func @main(%arg0: memref<1xindex>, %arg1: index, %arg2: index) {
  affine.for %arg3 = 0 to 1 {
    affine.store %arg2, %arg0[%arg1] : memref<1xindex>
  }
  return
}
