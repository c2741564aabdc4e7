// plumbline: 1
// id: invalid-output-8e05a9b4
// kind: invalid-output
// passes: --convert-to-emitc
// affects: mlir@21 mlir@22
// expect: compiles
// got: 'emitc.call' op result type mismatch at index 0
// why: the callee's `index` result is converted, and the call's is not.
func.func @main() {
  %0 = call @s21() : () -> index
  return
}
func.func @s21() -> index {
  %c0 = arith.constant 0 : index
  return %c0 : index
}
