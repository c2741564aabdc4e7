// plumbline: 1
// id: invalid-output-7d99f0f2
// kind: invalid-output
// passes: --convert-vector-to-scf
// affects: mlir@16 mlir@19 mlir@21 mlir@22
// expect: compiles
// got: 'vector.transfer_write' op inferred mask type ('vector<1x1x2xi1>') and mask operand type ('vector<1x2x1xi1>') don't match
// why: the transfer gains a unit dimension, and its mask gains it in another place.
func.func @main(%arg0: vector<1x2xf32>, %arg1: tensor<1x?x?xf32>, %arg2: vector<1x2xi1>, %arg3: index, %arg4: index) -> tensor<1x?x?xf32> {
  %0 = vector.transfer_write %arg0, %arg1[%arg3, %arg3, %arg4], %arg2 {in_bounds = [false, true], permutation_map = affine_map<(d0, d1, d2) -> (d0, d2)>} : vector<1x2xf32>, tensor<1x?x?xf32>
  return %0 : tensor<1x?x?xf32>
}
