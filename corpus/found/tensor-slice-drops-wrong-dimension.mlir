// plumbline: 1
// id: wrong-result-canonicalize-21feeddd
// kind: wrong-result
// passes: --canonicalize
// affects: mlir@16 mlir@19 mlir@21 mlir@22
// arg: dense<0> : tensor<1x1x1xi32>
// arg: 0
// expect: dense<> : tensor<1x0xi32>
// got: dense<> : tensor<0x1xi32>
// native: shows-it
// why: the slice drops its last dimension, but once its first size is a constant it drops the first.
func.func @main(%arg0: tensor<1x?x1xi32>, %arg1: index) -> tensor<?x?xi32> {
  %c1 = arith.constant 1 : index
  %extracted_slice = tensor.extract_slice %arg0[0, 0, 0] [%c1, %arg1, 1] [1, 1, 1] : tensor<1x?x1xi32> to tensor<?x?xi32>
  return %extracted_slice : tensor<?x?xi32>
}
