// plumbline: 1
// id: wrong-result-canonicalize-e78df30a
// kind: wrong-result
// passes: --canonicalize
// affects: mlir@21 mlir@22
// arg: dense<0.0>
// expect: dense<0xFF800000>
// got: dense<0.0>
// native: shows-it
// why: a maximum of -infinity clamps every value, but the op is removed as having no bounds.
func.func @main(%arg0: tensor<f32>) -> tensor<f32> {
  %0 = tosa.clamp %arg0 {max_val = 0xFF800000 : f32, min_val = 0xFF800000 : f32} : (tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}
