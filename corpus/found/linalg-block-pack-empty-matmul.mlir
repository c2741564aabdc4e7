// plumbline: 1
// id: crash-linalg-block-pack-matmul-28924de4
// kind: crash
// passes: --linalg-block-pack-matmul="block-factors=2,2,2 mnk-padded-multiples=4,4,4"
// affects: mlir@19 mlir@21 mlir@22
// expect: compiles
// got: SIGSEGV in mlir::AffineMap::getDimPosition < libMLIR+0xf57 < mlir::linalg::blockPackMatmul
// why: a `matmul` with an empty reduction is valid.
func.func @main(%arg0: tensor<1x0xi32>, %arg1: tensor<0x1xi32>, %arg2: tensor<1x1xi32>) -> tensor<1x1xi32> {
  %0 = linalg.matmul ins(%arg0, %arg1 : tensor<1x0xi32>, tensor<0x1xi32>) outs(%arg2 : tensor<1x1xi32>) -> tensor<1x1xi32>
  return %0 : tensor<1x1xi32>
}
