// plumbline: 1
// id: invalid-output-5b0d1732
// kind: invalid-output
// passes: --flatten-memref
// affects: mlir@21 mlir@22
// expect: compiles
// got: 'memref.alloc' op incorrect number of dynamic sizes, has 0, expected 1
// why: the flat allocation has a dynamic size, but no operand for it.
func.func @main(%arg0: index) -> memref<?x1xi1> {
  %alloc = memref.alloc(%arg0) : memref<?x1xi1>
  return %alloc : memref<?x1xi1>
}
