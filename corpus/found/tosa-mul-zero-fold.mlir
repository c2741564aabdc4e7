// plumbline: 1
// id: wrong-result-canonicalize-17704db1
// kind: wrong-result
// passes: --canonicalize
// affects: mlir@16 mlir@19 mlir@21 mlir@22
// arg: dense<0x7F800000>
// expect: dense<[0xFFC00000]>
// got: dense<[0.0]>
// native: shows-it
// why: 0 times infinity is NaN, but the product folds to 0.
func.func @main(%arg0: tensor<1xf32>) -> tensor<1xf32> {
  %0 = "tosa.const"() <{values = dense<0.000000e+00> : tensor<1xf32>}> : () -> tensor<1xf32>
  %1 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %2 = tosa.mul %0, %arg0, %1 : (tensor<1xf32>, tensor<1xf32>, tensor<1xi8>) -> tensor<1xf32>
  return %2 : tensor<1xf32>
}
