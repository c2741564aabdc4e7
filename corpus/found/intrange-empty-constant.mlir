// plumbline: 1
// id: crash-6cc47bb4
// kind: crash
// passes: --int-range-optimizations
// affects: mlir@22
// expect: compiles
// got: SIGSEGV in libMLIR+0x406 < mlir::arith::ConstantOp::inferResultRanges < libMLIR+0xdad
// why: an empty constant is valid.
func.func @main() {
  %cst = arith.constant dense<> : tensor<0xi32>
  return
}
