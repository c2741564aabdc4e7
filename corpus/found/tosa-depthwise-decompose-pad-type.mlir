// plumbline: 1
// id: invalid-output-bf788c2c
// kind: invalid-output
// passes: --tosa-optional-decompositions
// affects: mlir@21 mlir@22
// expect: compiles
// got: 'tosa.pad' op expect input and output to have same element type, got 'i48' and 'i32'
// why: the input is widened to the accumulator's type, and then padded with a value of the old type.
func.func @main() -> tensor<1x5x1x12xi48> {
  %0 = "tosa.const"() <{values = dense<0> : tensor<1x4x1x4xi32>}> : () -> tensor<1x4x1x4xi32>
  %1 = "tosa.const"() <{values = dense<0> : tensor<1x1x4x3xi32>}> : () -> tensor<1x1x4x3xi32>
  %2 = "tosa.const"() <{values = dense<0> : tensor<1xi48>}> : () -> tensor<1xi48>
  %3 = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %4 = tosa.depthwise_conv2d %0, %1, %2, %3, %3 {acc_type = i48, dilation = array<i64: 1, 1>, pad = array<i64: 0, 1, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x4x1x4xi32>, tensor<1x1x4x3xi32>, tensor<1xi48>, tensor<1xi32>, tensor<1xi32>) -> tensor<1x5x1x12xi48>
  return %4 : tensor<1x5x1x12xi48>
}
