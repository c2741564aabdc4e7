// plumbline: 1
// id: wrong-result-math-expand-ops-088090e3
// kind: wrong-result
// passes: --math-expand-ops
// affects: mlir@22
// arg: -1.7976931348623157e308
// expect: 0x7FF8000000000000
// got: 0x7FF0000000000000
// native: shows-it
// why: `acosh` of a negative number is NaN, but the expansion's `x * x` overflows and gives infinity.
func.func @main(%arg0: f64) -> f64 {
  %0 = math.acosh %arg0 : f64
  return %0 : f64
}
