// plumbline: 1
// id: crash-fe24b321
// kind: crash
// passes: --int-range-optimizations
// affects: mlir@22
// expect: compiles
// got: SIGSEGV in libMLIR+0x3ee < mlir::dataflow::IntegerRangeAnalysis::visitNonControlFlowArguments < mlir::dataflow::AbstractSparseForwardDataFlowAnalysis::visitRegionSuccessors
// why: an `affine.for` with a bound known only at run time is valid.
func.func @main(%arg0: index) {
  affine.for %arg1 = 0 to %arg0 step 2 {
  }
  return
}
