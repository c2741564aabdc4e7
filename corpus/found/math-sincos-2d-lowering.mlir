// plumbline: 1
// id: invalid-output-9b74d4ab
// kind: invalid-output
// passes: --convert-math-to-llvm
// affects: mlir@22
// expect: compiles
// got: 'llvm.intr.sincos' op operand #0 must be floating point LLVM type or LLVM dialect-compatible vector of floating point LLVM type, but got '!llvm.array<1 x vector<1xf32>>'
// why: a 2-d vector becomes an array, which is given to the intrinsic without unrolling.
func.func @main(%arg0: vector<1x1xf32>) -> vector<1x1xf32> {
  %sin, %cos = math.sincos %arg0 : vector<1x1xf32>
  return %sin : vector<1x1xf32>
}
