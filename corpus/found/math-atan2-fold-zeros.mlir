// plumbline: 1
// id: wrong-result-canonicalize-9da78c61
// kind: wrong-result
// passes: --canonicalize
// affects: mlir@16 mlir@19 mlir@21 mlir@22
// expect: 0.0
// got: 0x7FC00000
// native: shows-it
// why: `atan2(0, 0)` is 0 in IEEE 754 and at run time, but it folds to NaN.
func.func @main() -> f32 {
  %cst = arith.constant 0.000000e+00 : f32
  %0 = math.atan2 %cst, %cst : f32
  return %0 : f32
}
