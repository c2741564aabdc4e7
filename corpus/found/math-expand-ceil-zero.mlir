// plumbline: 1
// id: wrong-result-math-expand-ops-b666487a
// kind: wrong-result
// passes: --math-expand-ops
// affects: mlir@22
// arg: -0.0
// expect: -0.0
// got: 0.0
// native: shows-it
// why: the ceiling of -0 is -0.
func.func @main(%arg0: f32) -> f32 {
  %0 = math.ceil %arg0 : f32
  return %0 : f32
}
