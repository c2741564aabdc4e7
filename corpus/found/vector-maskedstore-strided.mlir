// plumbline: 1
// id: wrong-result-397241bb
// kind: wrong-result
// passes: none
// run: native
// affects: mlir@16 mlir@19 mlir@21 mlir@22
// arg: dense<0>
// arg: 0
// arg: dense<true>
// arg: 0
// arg: dense<1>
// expect: %arg0 = dense<[[1, 1]]>
// got: %arg0 = dense<[[1, 0]]>
// native: shows-it
// why: the verifier accepts a last stride of 2, and the lowering stores the lanes side by side.
func.func @main(%arg0: memref<1x2xindex, strided<[12, 2]>>, %arg1: index, %arg2: vector<2xi1>, %arg3: index, %arg4: vector<2xindex>) {
  vector.maskedstore %arg0[%arg1, %arg3], %arg2, %arg4 : memref<1x2xindex, strided<[12, 2]>>, vector<2xi1>, vector<2xindex>
  return
}
