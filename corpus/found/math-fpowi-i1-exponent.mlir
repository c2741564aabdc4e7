// plumbline: 1
// id: wrong-result-convert-math-to-funcs-7d7095b2
// kind: wrong-result
// passes: --convert-math-to-funcs
// affects: mlir@16 mlir@19 mlir@21 mlir@22
// arg: 0.0
// arg: true
// expect: 0x7F800000
// got: undefined behaviour: poison is used as a condition
// native: shows-it
// why: as a signed `i1` the exponent is -1, so the result is infinity, but the generated loop branches on poison.
func.func @main(%arg0: f32, %arg1: i1) -> f32 {
  %0 = math.fpowi %arg0, %arg1 : f32, i1
  return %0 : f32
}
