// plumbline: 1
// id: wrong-result-tosa-to-linalg-a3681b88
// kind: wrong-result
// passes: --tosa-to-linalg
// affects: mlir@22
// arg: dense<0>
// expect: dense<[0]>
// got: undefined behaviour: the operands' sizes differ at run time
// native: hides-it
// why: with a multiplier known only at run time, the constant shift becomes an empty tensor, which is then read.
func.func @main(%arg0: tensor<1xi32>) -> tensor<1xi8> {
  %0 = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %1 = "tosa.const"() <{values = dense<2> : tensor<1xi8>}> : () -> tensor<1xi8>
  %2 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %3 = tosa.rescale %0, %arg0, %1, %0, %2 {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true} : (tensor<1xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<1xi8>
  return %3 : tensor<1xi8>
}
