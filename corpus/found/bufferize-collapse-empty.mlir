// plumbline: 1
// id: invalid-output-094e3401
// kind: invalid-output
// passes: --one-shot-bufferize
// affects: mlir@19 mlir@21 mlir@22
// expect: compiles
// got: 'memref.collapse_shape' op collapsed dim (0) must be dynamic if and only if reassociation group is dynamic
// why: a dynamic size times 0 is inferred as static, which `memref.collapse_shape` refuses.
func.func @main(%arg0: tensor<?x0xf32>) -> tensor<?xf32> {
  %collapsed = tensor.collapse_shape %arg0 [[0, 1]] : tensor<?x0xf32> into tensor<?xf32>
  return %collapsed : tensor<?xf32>
}
