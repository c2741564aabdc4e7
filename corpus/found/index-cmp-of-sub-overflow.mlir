// plumbline: 1
// id: wrong-result-canonicalize-ea33e63c
// kind: wrong-result
// passes: --canonicalize
// affects: mlir@19 mlir@21 mlir@22
// arg: 0
// arg: -9223372036854775808
// expect: true
// got: false
// native: shows-it
// why: 0 - MIN wraps to a negative number, but `a - b < 0` is rewritten to `a < b`.
func.func @main(%arg0: index, %arg1: index) -> i1 {
  %c0 = arith.constant 0 : index
  %0 = index.sub %arg0, %arg1
  %1 = index.cmp slt(%0, %c0)
  return %1 : i1
}
