// plumbline: 1
// id: wrong-result-affine-data-copy-generate-17b4233d
// kind: wrong-result
// passes: --affine-data-copy-generate
// affects: mlir@16 mlir@19 mlir@21 mlir@22
// arg: dense<0>
// arg: dense<0>
// arg: 0
// expect: 0, %arg0 = dense<[0, 0]>
// got: undefined behaviour: an access is out of bounds, in affine.vector_store(dense<[0, 0]> : vector<2xindex>, memref<1xindex, 1 : i64>, 0) at index [-1]
// native: not-run
// why: the fast buffer covers only the scalar load, but the vector store is redirected to it too.
func.func @main(%arg0: memref<2xindex>, %arg1: vector<2xindex>, %arg2: index) -> index {
  %0 = affine.load %arg0[1] : memref<2xindex>
  affine.vector_store %arg1, %arg0[symbol(%arg2)] : memref<2xindex>, vector<2xindex>
  return %0 : index
}
