// plumbline: 1
// id: crash-canonicalize-0f6416d9
// kind: crash
// passes: --canonicalize
// affects: mlir@16 mlir@19 mlir@21 mlir@22
// expect: compiles
// got: SIGSEGV
// why: `true` is a legal predicate of `cmpf`.
func.func @main(%arg0: i32) -> i1 {
  %cst = arith.constant 0.000000e+00 : f32
  %0 = arith.sitofp %arg0 : i32 to f32
  %1 = arith.cmpf true, %0, %cst : f32
  return %1 : i1
}
