// plumbline: 1
// id: wrong-result-one-shot-bufferize-25fcee07
// kind: wrong-result
// passes: --one-shot-bufferize=bufferize-function-boundaries=true
// affects: mlir@19 mlir@21 mlir@22
// entry: main
// arg: dense<0.0>
// expect: dense<-0.0>
// got: undefined behaviour: a constant global is written, in linalg.negf(memref<f32, strided<[]>>, memref<f32>)
// native: shows-it
// why: the callee returns a constant, and the caller writes into its read-only buffer.
func.func @callee0() -> tensor<f32> {
  %cst = arith.constant dense<0.000000e+00> : tensor<f32>
  return %cst : tensor<f32>
}
func.func @main(%arg0: tensor<f32>) -> tensor<f32> {
  %0 = call @callee0() : () -> tensor<f32>
  %1 = linalg.negf ins(%arg0 : tensor<f32>) outs(%0 : tensor<f32>) -> tensor<f32>
  return %1 : tensor<f32>
}
