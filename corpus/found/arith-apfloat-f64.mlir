// plumbline: 1
// id: invalid-output-19ec55d5
// kind: invalid-output
// passes: --convert-arith-to-apfloat
// affects: mlir@22
// expect: compiles
// got: 'arith.extui' op operand type 'i64' and result type 'i64' are cast incompatible
// why: the lowering extends a float's bits to `i64`, even when they have that type already.
func.func @main(%arg0: f64) -> f64 {
  %0 = arith.negf %arg0 : f64
  return %0 : f64
}
