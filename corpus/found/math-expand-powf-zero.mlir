// plumbline: 1
// id: wrong-result-math-expand-ops-157456e6
// kind: wrong-result
// passes: --math-expand-ops
// affects: mlir@22
// arg: 0.0
// expect: 1.0
// got: 0xFFC00000
// native: shows-it
// why: 0 to the power of 0 is 1, but `exp(0 * log 0)` is NaN.
func.func @main(%arg0: f32) -> f32 {
  %0 = math.powf %arg0, %arg0 : f32
  return %0 : f32
}
