// plumbline: 1
// id: invalid-output-e12d4604
// kind: invalid-output
// passes: --convert-scf-to-openmp
// affects: mlir@16 mlir@19 mlir@21 mlir@22
// expect: compiles
// got: 'llvm.mlir.constant' op result #0 must be LLVM dialect-compatible type, but got 'index'
// why: a reduction of `index` values gets an LLVM constant of that type.
func.func @main(%arg0: index, %arg1: index, %arg2: index, %arg3: index, %arg4: index) -> index {
  %0 = scf.parallel (%arg5, %arg6) = (%arg3, %arg0) to (%arg1, %arg2) step (%arg4, %arg2) init (%arg3) -> index {
    scf.reduce(%arg5 : index) {
    ^bb0(%arg7: index, %arg8: index):
      %1 = arith.addi %arg7, %arg8 : index
      scf.reduce.return %1 : index
    }
  }
  return %0 : index
}
