// plumbline: 1
// id: rejects-valid-46e4f1f8
// kind: rejects-valid
// passes: none
// affects: mlir@21 mlir@22
// expect: accepted
// got: 'tosa.transpose_conv2d' op dimension mismatch: expected OH == (IH - 1) * stride_y + out_pad_top + out_pad_bottom + KH, but got 1 != (1 - 1) * 1 + 0 + 0 + -9223372036854775808
// why: the kernel's height is dynamic, but the verifier computes with the marker for that.
func.func @main(%0: tensor<1x?x?x1xf32>, %1: tensor<1xf32>, %2: tensor<1xf32>, %3: tensor<1xf32>) -> tensor<1x1x?x1xf32> {
  %4 = "tosa.const"() {values = dense<0.0> : tensor<1x1x1x1xf32>} : () -> tensor<1x1x1x1xf32>
  %5 = "tosa.transpose_conv2d"(%4, %0, %1, %2, %3) {acc_type = f32, out_pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x1x1x1xf32>, tensor<1x?x?x1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x?x1xf32>
  return %5 : tensor<1x1x?x1xf32>
}
