// plumbline: 1
// id: wrong-result-math-expand-ops-832616fb
// kind: wrong-result
// passes: --math-expand-ops
// affects: mlir@22
// arg: 0.49999997
// expect: 0.0
// got: 1.0
// native: shows-it
// why: the largest `f32` below 0.5 rounds to 0, but the expansion adds 0.5 first, which gives 1.
func.func @main(%arg0: f32) -> f32 {
  %0 = math.round %arg0 : f32
  return %0 : f32
}
