// plumbline: 1
// id: invalid-output-4339e0fa
// kind: invalid-output
// passes: --flatten-memref
// affects: mlir@21 mlir@22
// expect: compiles
// got: 'vector.transfer_read' op requires a permutation_map with result dims of the same rank as the vector type
// why: the memref is flattened to one dimension, under a transfer that still reads two.
func.func @main(%arg0: memref<1x1xi32>, %arg1: i32) -> vector<1x1xi32> {
  %c0 = arith.constant 0 : index
  %0 = vector.transfer_read %arg0[%c0, %c0], %arg1 {in_bounds = [false, true]} : memref<1x1xi32>, vector<1x1xi32>
  return %0 : vector<1x1xi32>
}
