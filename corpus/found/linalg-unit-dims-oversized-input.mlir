// plumbline: 1
// id: invalid-output-0cddc135
// kind: invalid-output
// passes: --linalg-fold-unit-extent-dims
// affects: mlir@16 mlir@19 mlir@21 mlir@22
// expect: compiles
// got: 'linalg.generic' op inferred input/output operand #1 has shape's dimension #0 to be 3, but found 2
// why: the input is larger than the window that is read, and without its unit dimensions the op is refused.
func.func @main(%arg0: tensor<1x3x1xf32>, %arg1: tensor<1x2x1xf32>, %arg2: tensor<1x1x1xf32>) -> tensor<1x1x1xf32> {
  %0 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3, d4, d5) -> (d0 + d3, d1 + d4, d2 + d5)>, affine_map<(d0, d1, d2, d3, d4, d5) -> (d3, d4, d5)>, affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d1, d2)>], iterator_types = ["parallel", "parallel", "parallel", "reduction", "reduction", "reduction"]} ins(%arg0, %arg1 : tensor<1x3x1xf32>, tensor<1x2x1xf32>) outs(%arg2 : tensor<1x1x1xf32>) {
  ^bb0(%in: f32, %in_0: f32, %out: f32):
    linalg.yield %out : f32
  } -> tensor<1x1x1xf32>
  return %0 : tensor<1x1x1xf32>
}
