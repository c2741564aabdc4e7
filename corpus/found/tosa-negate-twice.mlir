// plumbline: 1
// id: wrong-result-canonicalize-6921f6c9
// kind: wrong-result
// passes: --canonicalize
// affects: mlir@19 mlir@21 mlir@22
// arg: dense<-128>
// expect: dense<[-127]>
// got: dense<[-128]>
// native: shows-it
// why: `negate` saturates, so -128 comes back as -127, but the pair is removed.
func.func @main(%arg0: tensor<1xi8>) -> tensor<1xi8> {
  %0 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %1 = tosa.negate %arg0, %0, %0 : (tensor<1xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1xi8>
  %2 = tosa.negate %1, %0, %0 : (tensor<1xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1xi8>
  return %2 : tensor<1xi8>
}
