// plumbline: 1
// id: invalid-output-6b533efc
// kind: invalid-output
// passes: --convert-arith-to-emitc
// affects: mlir@19 mlir@21 mlir@22
// expect: compiles
// got: 'emitc.constant' op result #0 must be type supported by EmitC, but got 'vector<i32>'
// why: EmitC has no vectors, so the constant must be left or refused.
func.func @main() -> vector<i32> {
  %cst = arith.constant dense<0> : vector<i32>
  return %cst : vector<i32>
}
