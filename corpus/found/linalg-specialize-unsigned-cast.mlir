// plumbline: 1
// id: wrong-result-linalg-specialize-generic-ops-a41876d4
// kind: wrong-result
// passes: --linalg-specialize-generic-ops
// affects: mlir@19 mlir@21 mlir@22
// arg: dense<-1>
// arg: dense<1>
// arg: dense<0.0>
// expect: dense<[[4294967300.0]]>
// got: dense<[[-1.0]]>
// native: shows-it
// why: the generic op converts an operand as unsigned, and the `matmul` that replaces it converts it as signed.
func.func @main(%arg0: tensor<1x1xi32>, %arg1: tensor<1x1xi32>, %arg2: tensor<1x1xf32>) -> tensor<1x1xf32> {
  %0 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d2)>, affine_map<(d0, d1, d2) -> (d2, d1)>, affine_map<(d0, d1, d2) -> (d0, d1)>], iterator_types = ["parallel", "parallel", "reduction"]} ins(%arg0, %arg1 : tensor<1x1xi32>, tensor<1x1xi32>) outs(%arg2 : tensor<1x1xf32>) {
  ^bb0(%in: i32, %in_0: i32, %out: f32):
    %1 = arith.uitofp %in : i32 to f32
    %2 = arith.sitofp %in_0 : i32 to f32
    %3 = arith.mulf %1, %2 : f32
    %4 = arith.addf %out, %3 : f32
    linalg.yield %4 : f32
  } -> tensor<1x1xf32>
  return %0 : tensor<1x1xf32>
}
