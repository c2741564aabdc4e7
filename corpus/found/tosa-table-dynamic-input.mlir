// plumbline: 1
// id: rejects-valid-a3a0abd5
// kind: rejects-valid
// passes: none
// affects: mlir@21 mlir@22
// expect: accepted
// got: 'tosa.table' op dim(result, 0) = 2 doesn't match dim(input, 0) = -9223372036854775808
// why: a dynamic size is compatible with 2, but the verifier calls them different.
func.func @main(%0: tensor<?x1xi32>) -> tensor<2x?xi32> {
  %1 = "tosa.const"() {values = dense<0> : tensor<1xi32>} : () -> tensor<1xi32>
  %2 = "tosa.table"(%0, %1) : (tensor<?x1xi32>, tensor<1xi32>) -> tensor<2x?xi32>
  return %2 : tensor<2x?xi32>
}
