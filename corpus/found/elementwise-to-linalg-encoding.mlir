// plumbline: 1
// id: invalid-output-convert-elementwise-to-linalg-9cc38bae
// kind: invalid-output
// passes: --convert-elementwise-to-linalg
// affects: mlir@16 mlir@19 mlir@21 mlir@22
// expect: compiles
// got: 'linalg.generic' op expected type of operand #1 ('tensor<f32>') to match type of corresponding result ('tensor<f32, "a">')
// why: the new destination lacks the result's encoding.
func.func @main(%arg0: tensor<i32, "a">) -> tensor<f32, "a"> {
  %0 = arith.sitofp %arg0 : tensor<i32, "a"> to tensor<f32, "a">
  return %0 : tensor<f32, "a">
}
