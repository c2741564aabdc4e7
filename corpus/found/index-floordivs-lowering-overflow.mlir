// plumbline: 1
// id: wrong-result-convert-index-to-llvm-8bb1198d
// kind: wrong-result
// passes: --convert-index-to-llvm
// affects: mlir@16 mlir@19 mlir@21 mlir@22
// arg: -9223372036854775807
// arg: -1
// expect: 9223372036854775807
// got: undefined behaviour: signed division overflows, in llvm.sdiv(-9223372036854775808, -1)
// native: shows-it
// why: -MAX / -1 is MAX, but the lowered code also divides MIN by -1.
func.func @main(%arg0: index, %arg1: index) -> index {
  %0 = index.floordivs %arg0, %arg1
  return %0 : index
}
