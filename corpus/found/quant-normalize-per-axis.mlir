// plumbline: 1
// id: invalid-output-37dd4a69
// kind: invalid-output
// passes: --normalize-quant-types
// affects: mlir@21 mlir@22
// expect: compiles
// got: quantized dimension size does not match number of scales
// why: each scale covers a block of 3 rows, but the type becomes one with a scale for each row.
func.func @main(%arg0: tensor<6x1xi8>) {
  %0 = quant.scast %arg0 : tensor<6x1xi8> to tensor<6x1x!quant.uniform<i8:f32:{0:3}, {{1.000000e+00}, {3.000000e+00}}>>
  return
}
