// plumbline: 1
// id: invalid-output-optimize-allocation-liveness-f819049e
// kind: invalid-output
// passes: --optimize-allocation-liveness
// affects: mlir@21 mlir@22
// expect: compiles
// got: operand #0 does not dominate this use
// why: the `realloc` is taken for a deallocation, and moved after the use of its result.
func.func @main(%arg0: index, %arg1: index) -> i32 {
  %alloc = memref.alloc() : memref<1xi32>
  %0 = memref.realloc %alloc(%arg0) : memref<1xi32> to memref<?xi32>
  %1 = memref.load %0[%arg1] : memref<?xi32>
  return %1 : i32
}
