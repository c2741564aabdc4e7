// plumbline: 1
// id: invalid-output-946eae72
// kind: invalid-output
// passes: --affine-parallelize=parallel-reductions=true
// affects: mlir@22
// expect: compiles
// got: 'affine.parallel' op result type cannot match reduction attribute
// why: the pass makes a reduction that the verifier of `affine.parallel` refuses.
func.func @main(%arg0: index, %arg1: i32) -> i32 {
  %0 = affine.for %arg2 = 0 to %arg0 step 2 iter_args(%arg3 = %arg1) -> (i32) {
    %1 = arith.xori %arg3, %arg1 : i32
    affine.yield %1 : i32
  }
  return %0 : i32
}
