// plumbline: 1
// id: internal-error-76e7dcdc
// kind: internal-error
// passes: none
// affects: xla@0.12.1
// expect: compiles
// got: bad_optional_access
// why: a loop that counts a `ui64` down from 2 is valid.
module {
  func.func @main(%arg0: tensor<i32>, %arg1: tensor<i32>) -> tensor<ui64> {
    %c = stablehlo.constant dense<2> : tensor<ui64>
    %0:2 = stablehlo.while(%iterArg = %c, %iterArg_0 = %arg0) : tensor<ui64>, tensor<i32>
    cond {
      %c_1 = stablehlo.constant dense<0> : tensor<ui64>
      %1 = stablehlo.compare GT, %iterArg, %c_1 : (tensor<ui64>, tensor<ui64>) -> tensor<i1>
      stablehlo.return %1 : tensor<i1>
    } do {
      %c_1 = stablehlo.constant dense<1> : tensor<ui64>
      %1 = stablehlo.subtract %iterArg, %c_1 : tensor<ui64>
      stablehlo.return %1, %arg1 : tensor<ui64>, tensor<i32>
    }
    return %0#0 : tensor<ui64>
  }
}
