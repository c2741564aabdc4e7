// plumbline: 1
// id: wrong-result-arith-expand-8de6149e
// kind: wrong-result
// passes: --arith-expand
// affects: mlir@16 mlir@19 mlir@21 mlir@22
// arg: 0.0
// arg: -0.0
// expect: 0.0
// got: -0.0
// native: shows-it
// why: `maximumf` orders -0 below +0, and the expansion takes them as equal.
func.func @main(%arg0: f32, %arg1: f32) -> f32 {
  %0 = arith.maximumf %arg0, %arg1 : f32
  return %0 : f32
}
