// plumbline: 1
// id: wrong-result-canonicalize-eef6c453
// kind: wrong-result
// passes: --canonicalize
// affects: mlir@19 mlir@21 mlir@22
// arg: dense<1>
// arg: dense<0>
// arg: dense<false>
// arg: 0
// arg: 0
// expect: dense<[[0]]>
// got: dense<[[1]]>
// native: shows-it
// why: a lane that is masked off reads the padding, but the written value is forwarded to it.
func.func @main(%arg0: vector<1x1xi32>, %arg1: tensor<1x1xi32>, %arg2: vector<1x1xi1>, %arg3: i32, %arg4: index) -> vector<1x1xi32> {
  %0 = vector.transfer_write %arg0, %arg1[%arg4, %arg4] {in_bounds = [true, true]} : vector<1x1xi32>, tensor<1x1xi32>
  %1 = vector.mask %arg2 { vector.transfer_read %0[%arg4, %arg4], %arg3 {in_bounds = [true, true]} : tensor<1x1xi32>, vector<1x1xi32> } : vector<1x1xi1> -> vector<1x1xi32>
  return %1 : vector<1x1xi32>
}
