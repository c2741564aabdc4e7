// plumbline: 1
// id: wrong-result-canonicalize-139b568c
// kind: wrong-result
// passes: --canonicalize
// affects: mlir@16 mlir@19 mlir@21 mlir@22
// arg: dense<0> : tensor<2x1x4xi32>
// arg: dense<0> : tensor<2x1x1x2x2xi32>
// arg: dense<0> : tensor<1x1x4xi32>
// expect: dense<[[[0, 0, 0, 0]]]>
// got: dense<[[[0, 0, 0, 0]], [[0, 0, 0, 0]]]>
// native: shows-it
// why: the unpack's destination is smaller than the pack's source, but the pair is removed because their dynamic types are equal.
func.func @main(%arg0: tensor<?x?x4xi32>, %arg1: tensor<2x?x?x2x2xi32>, %arg2: tensor<?x?x4xi32>) -> tensor<?x?x4xi32> {
  %pack = linalg.pack %arg0 outer_dims_perm = [2, 1, 0] inner_dims_pos = [0, 2] inner_tiles = [2, 2] into %arg1 : tensor<?x?x4xi32> -> tensor<2x?x?x2x2xi32>
  %unpack = linalg.unpack %pack outer_dims_perm = [2, 1, 0] inner_dims_pos = [0, 2] inner_tiles = [2, 2] into %arg2 : tensor<2x?x?x2x2xi32> -> tensor<?x?x4xi32>
  return %unpack : tensor<?x?x4xi32>
}
