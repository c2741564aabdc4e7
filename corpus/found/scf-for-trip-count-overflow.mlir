// plumbline: 1
// id: wrong-result-canonicalize-cd72ffd9
// kind: wrong-result
// passes: --canonicalize
// affects: mlir@19 mlir@21 mlir@22
// arg: 1
// expect: -1
// got: 1
// native: shows-it
// why: an `i8` loop from -128 to 0 runs 128 times, but it is removed as empty.
func.func @main(%arg0: i8) -> i8 {
  %c-128_i8 = arith.constant -128 : i8
  %c0_i8 = arith.constant 0 : i8
  %0 = scf.for %arg1 = %c-128_i8 to %c0_i8 step %arg0 iter_args(%arg2 = %arg0) -> (i8)  : i8 {
    scf.yield %arg1 : i8
  }
  return %0 : i8
}
