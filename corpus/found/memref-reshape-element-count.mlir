// plumbline: 1
// id: accepts-invalid-memref-reshape-element-count-dfd46579
// kind: accepts-invalid
// passes: none
// affects: mlir@16 mlir@19 mlir@21 mlir@22
// rule: memref.reshape.element-count
// expect: rejected
// got: accepted
// why: a reshape keeps the number of elements, and here 2 become 1.
func.func @main(%arg0: memref<2x1xf32>, %arg1: memref<2xi32>) -> memref<1x1xf32> {
  %reshape = memref.reshape %arg0(%arg1) : (memref<2x1xf32>, memref<2xi32>) -> memref<1x1xf32>
  return %reshape : memref<1x1xf32>
}
