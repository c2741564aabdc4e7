// plumbline: 1
// id: crash-flatten-memref-58953ba6
// kind: crash
// passes: --flatten-memref
// affects: mlir@21 mlir@22
// expect: compiles
// got: SIGSEGV in mlir::FloatType::getWidth < mlir::Type::getIntOrFloatBitWidth < libMLIR+0xbda
// why: a memref of `index` is valid, and the pass asks for the element's width.
func.func @main(%arg0: memref<1x1xindex>, %arg1: index, %arg2: index) -> index {
  %0 = memref.load %arg0[%arg1, %arg2] : memref<1x1xindex>
  return %0 : index
}
