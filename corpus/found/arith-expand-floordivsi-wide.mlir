// plumbline: 1
// id: wrong-result-arith-expand-0388b622
// kind: wrong-result
// passes: --arith-expand
// affects: mlir@16 mlir@19 mlir@21 mlir@22
// arg: -1
// arg: 2
// expect: -1
// got: 18446744073709551615
// native: shows-it
// why: -1 / 2 rounds down to -1, but the expansion's -1 has only 64 bits set.
func.func @main(%arg0: i120, %arg1: i120) -> i120 {
  %0 = arith.floordivsi %arg0, %arg1 : i120
  return %0 : i120
}
