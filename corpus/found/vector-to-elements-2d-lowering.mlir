// plumbline: 1
// id: invalid-output-c09ac30c
// kind: invalid-output
// passes: --gpu-to-llvm
// affects: mlir@21 mlir@22
// expect: compiles
// got: 'llvm.extractelement' op operand #0 must be LLVM dialect-compatible vector type, but got '!llvm.array<2 x vector<4xi32>>'
// why: a 2-d vector becomes an array, which is given to `extractelement`.
func.func @main(%arg0: vector<2x4xi32>) -> i32 {
  %0:8 = vector.to_elements %arg0 : vector<2x4xi32>
  return %0#0 : i32
}
