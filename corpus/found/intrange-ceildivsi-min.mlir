// plumbline: 1
// id: wrong-result-int-range-optimizations-ed7c44f1
// kind: wrong-result
// passes: --int-range-optimizations
// affects: mlir@16 mlir@21 mlir@22
// expect: -1073741824
// got: 1073741824
// native: shows-it
// why: MIN / 2 is negative, but the analysis gives it a positive range.
func.func @main() -> i32 {
  %c-2147483648_i32 = arith.constant -2147483648 : i32
  %c2_i32 = arith.constant 2 : i32
  %0 = arith.ceildivsi %c-2147483648_i32, %c2_i32 : i32
  return %0 : i32
}
