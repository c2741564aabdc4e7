// plumbline: 1
// id: wrong-result-lower-vector-mask-306f3f63
// kind: wrong-result
// passes: --lower-vector-mask
// affects: mlir@19 mlir@21 mlir@22
// arg: dense<true>
// arg: dense<0.0>
// arg: dense<0>
// arg: dense<1.0>
// arg: 0
// arg: 0
// arg: dense<false>
// expect: dense<[[1.0]]>, %arg1 = dense<[[0.0]]>
// got: dense<[[0.0]]>, %arg1 = dense<[[0.0]]>
// native: shows-it
// why: the gather's own mask is false, so it gives its pass-through value, but only the outer mask is kept.
func.func @main(%arg0: vector<1x1xi1>, %arg1: memref<1x1xf32>, %arg2: vector<1x1xi32>, %arg3: vector<1x1xf32>, %arg4: index, %arg5: index, %arg6: vector<1x1xi1>) -> vector<1x1xf32> {
  %0 = vector.mask %arg0 { vector.gather %arg1[%arg4, %arg5] [%arg2], %arg6, %arg3 : memref<1x1xf32>, vector<1x1xi32>, vector<1x1xi1>, vector<1x1xf32> into vector<1x1xf32> } : vector<1x1xi1> -> vector<1x1xf32>
  return %0 : vector<1x1xf32>
}
