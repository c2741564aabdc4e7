// plumbline: 1
// id: wrong-result-convert-index-to-llvm-14f3be28
// kind: wrong-result
// passes: --convert-index-to-llvm
// affects: mlir@16 mlir@19 mlir@21 mlir@22
// arg: -9223372036854775808
// arg: 2
// expect: -4611686018427387904
// got: 4611686018427387904
// native: shows-it
// why: MIN / 2 is negative, but the lowered code gives a positive quotient.
func.func @main(%arg0: index, %arg1: index) -> index {
  %0 = index.ceildivs %arg0, %arg1
  return %0 : index
}
