// plumbline: 1
// id: crash-generate-runtime-verification-49fb6165
// kind: crash
// passes: --generate-runtime-verification
// affects: mlir@22
// expect: compiles
// got: SIGSEGV in mlir::detail::OperandStorage::OperandStorage < mlir::Operation::create < mlir::Operation::create
// why: the subview is valid and in bounds.
func.func @main(%arg0: memref<1x4xf32>) -> memref<1x1xf32, strided<[4, 1], offset: 1>> {
  %subview = memref.subview %arg0[0, 1] [1, 1] [1, 1] : memref<1x4xf32> to memref<1x1xf32, strided<[4, 1], offset: 1>>
  return %subview : memref<1x1xf32, strided<[4, 1], offset: 1>>
}
