// plumbline: 1
// id: crash-math-expand-ops-e1deb4b3
// kind: crash
// passes: --math-expand-ops
// affects: mlir@22
// expect: compiles
// got: SIGSEGV in mlir::FloatType::getWidth < mlir::Type::getIntOrFloatBitWidth < libMLIR+0x54d
// why: `ctlz` takes `index`, and the expansion asks for its width.
func.func @main(%arg0: index) -> index {
  %0 = math.ctlz %arg0 : index
  return %0 : index
}
