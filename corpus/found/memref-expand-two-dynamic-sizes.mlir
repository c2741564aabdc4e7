// plumbline: 1
// id: crash-expand-strided-metadata-441c9e4c
// kind: crash
// passes: --expand-strided-metadata
// affects: mlir@19 mlir@21 mlir@22
// expect: compiles
// got: SIGSEGV in mlir::IntegerAttr::getValue < mlir::dispatchIndexOpFoldResult < mlir::dispatchIndexOpFoldResults
// why: `output_shape` lets one dimension expand into two dynamic ones.
func.func @main(%arg0: memref<?xi32>, %arg1: index, %arg2: index) -> memref<?x?xi32> {
  %expand_shape = memref.expand_shape %arg0 [[0, 1]] output_shape [%arg1, %arg2] : memref<?xi32> into memref<?x?xi32>
  return %expand_shape : memref<?x?xi32>
}
