// plumbline: 1
// id: wrong-result-affine-super-vectorize-2c4a007d
// kind: wrong-result
// passes: --affine-super-vectorize=virtual-vector-size=4
// affects: mlir@16 mlir@19 mlir@21 mlir@22
// arg: dense<0>
// arg: 1
// arg: 0
// expect: %arg0 = dense<[[1, 0]]>
// got: %arg0 = dense<[[1, 1]]>
// native: shows-it
// why: the loop stores one element, but the vector that replaces it has no mask and stores past the loop's bound.
func.func @main(%arg0: memref<1x2xi32>, %arg1: i32, %arg2: index) {
  affine.for %arg3 = 0 to 1 {
    affine.store %arg1, %arg0[%arg2, %arg3] : memref<1x2xi32>
  }
  return
}
