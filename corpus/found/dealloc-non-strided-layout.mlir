// plumbline: 1
// id: invalid-output-5f090e08
// kind: invalid-output
// passes: --ownership-based-buffer-deallocation
// affects: mlir@19 mlir@21 mlir@22
// expect: compiles
// got: 'memref.extract_strided_metadata' op operand #0 must be strided memref of any type values, but got 'memref<1x1xi32, affine_map<(d0, d1) -> (d1, d0)>>'
// why: a memref may have any affine layout, but the pass asks for its strides.
func.func @main(%arg0: memref<1x1xi32, affine_map<(d0, d1) -> (d1, d0)>>) -> memref<1x1xi32, affine_map<(d0, d1) -> (d1, d0)>> {
  return %arg0 : memref<1x1xi32, affine_map<(d0, d1) -> (d1, d0)>>
}
