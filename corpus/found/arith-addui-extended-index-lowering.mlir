// plumbline: 1
// id: invalid-output-147d4e7f
// kind: invalid-output
// passes: --convert-arith-to-llvm
// affects: mlir@16 mlir@19 mlir@21 mlir@22
// expect: compiles
// got: 'llvm.extractvalue' op result #0 must be LLVM dialect-compatible type, but got 'index'
// why: `addui_extended` takes `index`, and the lowering leaves that type in an LLVM op.
func.func @main(%arg0: index) -> index {
  %sum, %overflow = arith.addui_extended %arg0, %arg0 : index, i1
  return %sum : index
}
