// plumbline: 1
// id: wrong-result-affine-loop-tile-dd51fc06
// kind: wrong-result
// passes: --affine-loop-tile=tile-size=3
// affects: mlir@16 mlir@19 mlir@21 mlir@22
// arg: dense<0>
// arg: 1
// expect: %arg0 = dense<[[1, 1, 1, 1, 0, 0], [1, 1, 1, 1, 0, 0], [2, 3, 1, 1, 0, 0], [2, 4, 1, 1, 0, 0], [2, 2, 1, 1, 0, 0], [2, 2, 2, 1, 0, 0], [1, 1, 1, 1, 0, 0]]>
// got: %arg0 = dense<[[1, 1, 1, 1, 0, 0], [1, 1, 1, 1, 0, 0], [2, 3, 1, 1, 0, 0], [2, 4, 1, 1, 0, 0], [2, 2, 1, 1, 0, 0], [2, 2, 1, 1, 0, 0], [1, 1, 1, 1, 0, 0]]>
// native: shows-it
// why: tiling moves a load across a store to the same element, and the pass's legality check lets it.
func.func @main(%arg0: memref<7x6xindex>, %arg1: index) {
  affine.for %arg2 = -2 to 5 {
    affine.for %arg3 = 0 to 4 {
      %0 = affine.load %arg0[%arg3 * 2, %arg2 mod 6] : memref<7x6xindex>
      %1 = arith.addi %0, %arg1 : index
      affine.store %1, %arg0[%arg2 + 2, %arg3] : memref<7x6xindex>
    }
  }
  return
}
