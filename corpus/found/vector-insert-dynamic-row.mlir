// plumbline: 1
// id: crash-convert-vector-to-llvm-a3fcc1aa
// kind: crash
// passes: --convert-vector-to-llvm
// affects: mlir@21 mlir@22
// expect: compiles
// got: SIGSEGV in mlir::IntegerAttr::getInt < mlir::vector::getAsIntegers < libMLIR+0xb71
// why: a row may be inserted at a position known only at run time.
func.func @main(%arg0: vector<1x1x1x1xindex>, %arg1: index, %arg2: vector<1xindex>) -> vector<1x1x1x1xindex> {
  %0 = vector.insert %arg2, %arg0 [0, 0, %arg1] : vector<1xindex> into vector<1x1x1x1xindex>
  return %0 : vector<1x1x1x1xindex>
}
