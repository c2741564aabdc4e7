// plumbline: 1
// id: wrong-result-canonicalize-8ce2f8ae
// kind: wrong-result
// passes: --canonicalize
// affects: mlir@19 mlir@21 mlir@22
// arg: 0
// arg: 0
// expect: 4
// got: 5
// native: shows-it
// why: `(i mod 3) ceildiv 4` is 0 when i is 6, but from the loop's bounds it is simplified to 1.
func.func @main(%arg0: index, %arg1: index) -> index {
  %0 = affine.for %arg2 = 2 to 12 step 2 iter_args(%arg3 = %arg0) -> (index) {
    %1 = affine.apply affine_map<(d0, d1)[s0] -> ((d0 mod 3) ceildiv 4)>(%arg2, %arg2)[%arg1]
    %2 = arith.addi %arg3, %1 : index
    affine.yield %2 : index
  }
  return %0 : index
}
