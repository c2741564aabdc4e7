// plumbline: 1
// id: wrong-result-math-expand-ops-feed845e
// kind: wrong-result
// passes: --math-expand-ops
// affects: mlir@22
// arg: 0xFF800000
// expect: 0xFF800000
// got: 0xFFC00000
// native: shows-it
// why: `asinh` of -infinity is -infinity, but `log(x + sqrt(x * x + 1))` is NaN.
func.func @main(%arg0: f32) -> f32 {
  %0 = math.asinh %arg0 : f32
  return %0 : f32
}
