// plumbline: 1
// id: wrong-result-canonicalize-58fcb886
// kind: wrong-result
// passes: --canonicalize
// affects: mlir@19 mlir@21 mlir@22
// expect: dense<[[0, 0, 0]]>
// got: dense<[[1, 1, 1]]>
// native: shows-it
// why: a size of -1 reaches to the end, in the concat's second operand, but the slice is taken from the first.
func.func @main() -> tensor<1x3xi32> {
  %0 = "tosa.const"() {values = dense<0> : tensor<1x3xi32>} : () -> tensor<1x3xi32>
  %1 = "tosa.const"() {values = dense<1> : tensor<1x1xi32>} : () -> tensor<1x1xi32>
  %2 = "tosa.concat"(%1, %0) {axis = 1 : i32} : (tensor<1x1xi32>, tensor<1x3xi32>) -> tensor<1x4xi32>
  %3 = "tosa.const_shape"() {values = dense<[0, 1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %4 = "tosa.const_shape"() {values = dense<-1> : tensor<2xindex>} : () -> !tosa.shape<2>
  %5 = "tosa.slice"(%2, %3, %4) : (tensor<1x4xi32>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x3xi32>
  return %5 : tensor<1x3xi32>
}
