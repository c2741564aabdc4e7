// plumbline: 1
// id: wrong-result-linalg-specialize-generic-ops-85f59121
// kind: wrong-result
// passes: --linalg-specialize-generic-ops
// affects: mlir@22
// arg: dense<1>
// arg: dense<[[0, 2], [0, 0]]>
// arg: dense<0>
// expect: %arg0 = dense<[[1, 1]]>, %arg1 = dense<[[0, 2], [0, 0]]>, %arg2 = dense<[[2, 0]]>
// got: %arg0 = dense<[[1, 1]]>, %arg1 = dense<[[0, 2], [0, 0]]>, %arg2 = dense<[[0, 2]]>
// native: shows-it
// why: the generic op reads its second operand transposed, and the `matmul` that replaces it does not.
func.func @main(%arg0: memref<1x2xi32>, %arg1: memref<2x2xi32>, %arg2: memref<1x2xi32>) {
  linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d2)>, affine_map<(d0, d1, d2) -> (d1, d2)>, affine_map<(d0, d1, d2) -> (d0, d1)>], iterator_types = ["parallel", "parallel", "reduction"]} ins(%arg0, %arg1 : memref<1x2xi32>, memref<2x2xi32>) outs(%arg2 : memref<1x2xi32>) {
  ^bb0(%in: i32, %in_0: i32, %out: i32):
    %0 = arith.muli %in, %in_0 : i32
    %1 = arith.addi %out, %0 : i32
    linalg.yield %1 : i32
  }
  return
}
