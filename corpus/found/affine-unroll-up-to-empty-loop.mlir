// plumbline: 1
// id: crash-affine-loop-unroll-52393c53
// kind: crash
// passes: --affine-loop-unroll=unroll-up-to-factor=true
// affects: mlir@16 mlir@19 mlir@21 mlir@22
// expect: compiles
// got: SIGFPE in mlir::affine::loopUnrollByFactor < libMLIR+0xfde
// why: a loop from 1 to 1 is valid, and the pass divides by its trip count.
func.func @main(%arg0: index, %arg1: index) -> index {
  %0 = affine.for %arg2 = 1 to 1 step 2 iter_args(%arg3 = %arg0) -> (index) {
    %1 = arith.addi %arg2, %arg1 : index
    affine.yield %1 : index
  }
  return %0 : index
}
