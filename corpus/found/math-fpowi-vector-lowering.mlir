// plumbline: 1
// id: invalid-output-d8a9c9f4
// kind: invalid-output
// passes: --convert-math-to-llvm
// affects: mlir@19 mlir@21 mlir@22
// expect: compiles
// got: 'llvm.intr.powi' op operand #1 must be signless integer, but got 'vector<1xi32>'
// why: `fpowi` takes a vector of exponents, and LLVM's `powi` takes only a scalar.
func.func @main(%arg0: vector<f32>, %arg1: vector<i32>) -> vector<f32> {
  %0 = math.fpowi %arg0, %arg1 : vector<f32>, vector<i32>
  return %0 : vector<f32>
}
