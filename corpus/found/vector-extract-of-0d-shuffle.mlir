// plumbline: 1
// id: crash-canonicalize-5a06d9a2
// kind: crash
// passes: --canonicalize
// affects: mlir@21 mlir@22
// expect: compiles
// got: SIGSEGV in libMLIR+0xf3b < mlir::vector::ExtractOp::fold < libMLIR+0xd65
// why: a shuffle of 0-d vectors is valid.
func.func @main(%arg0: vector<f32>, %arg1: vector<f32>) -> f32 {
  %0 = vector.shuffle %arg0, %arg1 [0, 0, 0, 0, 0] : vector<f32>, vector<f32>
  %1 = vector.extract %0[0] : f32 from vector<5xf32>
  return %1 : f32
}
