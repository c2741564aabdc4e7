// plumbline: 1
// id: crash-linalg-specialize-generic-ops-9b9f0a62
// kind: crash
// passes: --linalg-specialize-generic-ops
// affects: mlir@21 mlir@22
// expect: compiles
// got: SIGSEGV in libMLIR+0x340 < libMLIR+0xea7
// why: a generic op may take scalars as inputs.
func.func @main(%arg0: i32, %arg1: i32, %arg2: tensor<i32>, %arg3: tensor<i32>) -> tensor<i32> {
  %0 = linalg.generic {indexing_maps = [affine_map<() -> ()>, affine_map<() -> ()>, affine_map<() -> ()>, affine_map<() -> ()>], iterator_types = []} ins(%arg0, %arg1, %arg2 : i32, i32, tensor<i32>) outs(%arg3 : tensor<i32>) {
  ^bb0(%in: i32, %in_0: i32, %in_1: i32, %out: i32):
    linalg.yield %in : i32
  } -> tensor<i32>
  return %0 : tensor<i32>
}
