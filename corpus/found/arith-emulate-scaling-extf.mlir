// plumbline: 1
// id: invalid-output-14534615
// kind: invalid-output
// passes: --arith-emulate-unsupported-floats=source-types=f8E5M2,f8E4M3FN
// affects: mlir@21 mlir@22
// expect: compiles
// got: 'arith.scaling_extf' op operand types 'f32', 'f8E8M0FNU' and result type 'f32' are cast incompatible
// why: the operand is widened to `f32`, which leaves an extension from `f32` to `f32`.
func.func @main(%arg0: f8E8M0FNU, %arg1: f8E4M3FN) -> f32 {
  %0 = arith.scaling_extf %arg1, %arg0 : f8E4M3FN, f8E8M0FNU to f32
  return %0 : f32
}
