// plumbline: 1
// id: accepts-invalid-stablehlo-bitcast-convert-C1-7f7d2c91
// kind: accepts-invalid
// passes: none
// affects: stablehlo@0.12.1
// rule: stablehlo.bitcast_convert.C1
// expect: rejected
// got: accepted
// why: between types of one width the shapes must be equal (C1).
module {
  func.func @main(%arg0: tensor<1xi32>) -> tensor<f32> {
    %0 = stablehlo.bitcast_convert %arg0 : (tensor<1xi32>) -> tensor<f32>
    return %0 : tensor<f32>
  }
}
