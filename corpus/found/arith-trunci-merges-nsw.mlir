// plumbline: 1
// id: wrong-result-canonicalize-8d2c8c2c
// kind: wrong-result
// passes: --canonicalize
// affects: mlir@21 mlir@22
// arg: -2147483648
// expect: false
// got: poison
// native: hides-it
// why: only the second truncation promises no overflow, but the merged one promises it for both.
func.func @main(%arg0: i32) -> i1 {
  %0 = arith.trunci %arg0 : i32 to i8
  %1 = arith.trunci %0 overflow<nsw> : i8 to i1
  return %1 : i1
}
