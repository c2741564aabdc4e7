// plumbline: 1
// id: crash-12ad8107
// kind: crash
// passes: none
// affects: mlir@19 mlir@21 mlir@22
// expect: compiles
// got: SIGSEGV in mlir::tensor::ConcatOp::verify < libMLIR+0x953 < libMLIR+0x44f
// why: a negative dimension should be refused with a message.
func.func @main(%0: tensor<1xi1>) -> tensor<2xi1> {
  %1 = "tensor.concat"(%0) {dim = -1 : i64} : (tensor<1xi1>) -> tensor<2xi1>
  return %1 : tensor<2xi1>
}
