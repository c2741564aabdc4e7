// plumbline: 1
// id: wrong-result-canonicalize-0801fe85
// kind: wrong-result
// passes: --canonicalize
// affects: mlir@16 mlir@19 mlir@21 mlir@22
// expect: -4611686018427387904
// got: 4611686018427387904
// native: shows-it
// why: MIN / 2 is negative, but the fold gives a positive quotient.
func.func @main() -> index {
  %c-9223372036854775808 = arith.constant -9223372036854775808 : index
  %c2 = arith.constant 2 : index
  %0 = index.ceildivs %c-9223372036854775808, %c2
  return %0 : index
}
