// plumbline: 1
// id: wrong-result-affine-loop-unroll-b23038fd
// kind: wrong-result
// passes: --affine-loop-unroll
// affects: mlir@16 mlir@19 mlir@21 mlir@22
// arg: -1
// arg: 1
// expect: 1
// got: 8
// native: shows-it
// why: a loop from 0 to -1 never runs, but the clean-up loop does.
func.func @main(%arg0: index, %arg1: i32) -> i32 {
  %0 = affine.for %arg2 = 0 to %arg0 iter_args(%arg3 = %arg1) -> (i32) {
    %1 = arith.addi %arg3, %arg3 : i32
    affine.yield %1 : i32
  }
  return %0 : i32
}
