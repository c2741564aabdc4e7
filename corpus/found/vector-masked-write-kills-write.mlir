// plumbline: 1
// id: wrong-result-canonicalize-ce291c43
// kind: wrong-result
// passes: --canonicalize
// affects: mlir@16 mlir@19 mlir@21 mlir@22
// arg: dense<0>
// arg: 0
// arg: dense<false>
// arg: dense<1>
// arg: 0
// expect: dense<[[1]]>
// got: dense<[[0]]>
// native: shows-it
// why: a write that is masked off overwrites nothing, but the write before it is removed.
func.func @main(%arg0: tensor<1x1xi32>, %arg1: index, %arg2: vector<1x1xi1>, %arg3: vector<1x1xi32>, %arg4: index) -> tensor<1x1xi32> {
  %0 = vector.transfer_write %arg3, %arg0[%arg4, %arg1] {in_bounds = [true, false]} : vector<1x1xi32>, tensor<1x1xi32>
  %1 = vector.mask %arg2 { vector.transfer_write %arg3, %0[%arg4, %arg1] {in_bounds = [true, false]} : vector<1x1xi32>, tensor<1x1xi32> } : vector<1x1xi1> -> tensor<1x1xi32>
  return %1 : tensor<1x1xi32>
}
