// plumbline: 1
// id: crash-flatten-memref-a32cb727
// kind: crash
// passes: --flatten-memref
// affects: mlir@21 mlir@22
// expect: compiles
// got: SIGSEGV in mlir::MemRefLayoutAttrInterface::isIdentity < libMLIR+0x13f < libMLIR+0xea7
// why: a transfer may write to a tensor, and the pass takes it for a memref.
func.func @main(%arg0: vector<1x1xf32>, %arg1: tensor<1x1xf32>, %arg2: index, %arg3: vector<1x1xi1>) -> (tensor<1x1xf32>, vector<1x1xi1>) {
  %0 = vector.transfer_write %arg0, %arg1[%arg2, %arg2] {in_bounds = [true, true]} : vector<1x1xf32>, tensor<1x1xf32>
  return %0, %arg3 : tensor<1x1xf32>, vector<1x1xi1>
}
