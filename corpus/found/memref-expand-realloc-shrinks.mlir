// plumbline: 1
// id: invalid-output-1d02c064
// kind: invalid-output
// passes: --expand-realloc
// affects: mlir@21 mlir@22
// expect: compiles
// got: slice along dimension 0 runs out-of-bounds: 1 >= 1
// why: a `realloc` may shrink, but the expansion takes a view of the old size from the new buffer.
func.func @main(%arg0: memref<2xi32>) {
  %0 = memref.realloc %arg0 : memref<2xi32> to memref<1xi32>
  return
}
