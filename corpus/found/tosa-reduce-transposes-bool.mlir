// plumbline: 1
// id: crash-tosa-reduce-transposes-19418fed
// kind: crash
// passes: --tosa-reduce-transposes
// affects: mlir@22
// expect: compiles
// got: SIGSEGV in mlir::DenseElementsAttr::IntElementIterator::operator* < libMLIR+0x768 < libMLIR+0x29c
// why: a transposed constant of booleans is valid.
func.func @main() -> tensor<1x2xi1> {
  %0 = "tosa.const"() <{values = dense<[[false], [true]]> : tensor<2x1xi1>}> : () -> tensor<2x1xi1>
  %1 = tosa.transpose %0 {perms = array<i32: 1, 0>} : (tensor<2x1xi1>) -> tensor<1x2xi1>
  return %1 : tensor<1x2xi1>
}
