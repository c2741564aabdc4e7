// plumbline: 1
// id: wrong-result-one-shot-bufferize-9cd648ba
// kind: wrong-result
// passes: --one-shot-bufferize=bufferize-function-boundaries
// affects: mlir@19 mlir@21 mlir@22
// entry: main
// arg: dense<0> : tensor<1xi32>
// arg: 1
// expect: dense<[0]>, dense<[1]>
// got: dense<[1]>, dense<[1]>, %arg0 = dense<[0]>
// native: not-run
// why: the call returns one buffer twice, so a write to the first result also changes the second.
func.func @callee0(%arg0: tensor<?xi32>) -> (tensor<?xi32>, tensor<?xi32>) {
  return %arg0, %arg0 : tensor<?xi32>, tensor<?xi32>
}
func.func @main(%arg0: tensor<?xi32>, %arg1: i32) -> (tensor<?xi32>, tensor<?xi32>) {
  %0:2 = call @callee0(%arg0) : (tensor<?xi32>) -> (tensor<?xi32>, tensor<?xi32>)
  %1 = linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>], iterator_types = ["parallel"]} outs(%0#0 : tensor<?xi32>) {
  ^bb0(%out: i32):
    linalg.yield %arg1 : i32
  } -> tensor<?xi32>
  return %0#1, %1 : tensor<?xi32>, tensor<?xi32>
}
