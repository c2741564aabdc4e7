// plumbline: 1
// id: wrong-result-one-shot-bufferize-1b3be619
// kind: wrong-result
// passes: --one-shot-bufferize
// affects: mlir@19 mlir@21 mlir@22
// arg: dense<0>
// arg: dense<false>
// arg: dense<0>
// expect: dense<[[0]]>
// got: dense<[[uninitialised]]>
// native: not-run
// why: lanes that are masked off keep the destination's values, but the new buffer is never filled with them.
func.func @main(%arg0: vector<1x1xi32>, %arg1: vector<1x1xi1>, %arg2: tensor<1x1xi32>) -> tensor<1x1xi32> {
  %c0 = arith.constant 0 : index
  %0 = vector.transfer_write %arg0, %arg2[%c0, %c0], %arg1 {in_bounds = [true, true]} : vector<1x1xi32>, tensor<1x1xi32>
  return %0 : tensor<1x1xi32>
}
