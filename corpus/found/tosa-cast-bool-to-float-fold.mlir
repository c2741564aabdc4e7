// plumbline: 1
// id: wrong-result-canonicalize-44e83f9f
// kind: wrong-result
// passes: --canonicalize
// affects: mlir@16 mlir@19 mlir@21 mlir@22
// expect: dense<1.0>
// got: dense<-1.0>
// native: shows-it
// why: TOSA casts `true` to 1.0, but the fold sign-extends it to -1.0.
func.func @main() -> tensor<f32> {
  %0 = "tosa.const"() <{values = dense<true> : tensor<i1>}> : () -> tensor<i1>
  %1 = tosa.cast %0 : (tensor<i1>) -> tensor<f32>
  return %1 : tensor<f32>
}
