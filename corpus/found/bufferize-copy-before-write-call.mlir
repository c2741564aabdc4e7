// plumbline: 1
// id: crash-one-shot-bufferize-013c3bbf
// kind: crash
// passes: --one-shot-bufferize="copy-before-write=true bufferize-function-boundaries=true"
// affects: mlir@21 mlir@22
// expect: compiles
// got: SIGSEGV in libMLIR+0x667 < libMLIR+0x38a < libMLIR+0x751
// why: a call that passes a tensor is valid, and `copy-before-write` is an option of the pass.
func.func @s10(%0: tensor<2xi32>) {
  "func.call"(%0) {callee = @main} : (tensor<2xi32>) -> ()
  return
}
func.func @main(%0: tensor<2xi32>) {
  return
}
