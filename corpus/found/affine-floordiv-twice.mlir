// plumbline: 1
// id: wrong-result-canonicalize-8ce2f8ae
// kind: wrong-result
// passes: --canonicalize
// affects: mlir@16 mlir@19 mlir@21 mlir@22
// arg: 0
// arg: 1
// expect: 0
// got: 1
// native: shows-it
// why: `(b * a floordiv a) floordiv a` is 0 when b is 0, but it is simplified to 1.
func.func @main(%0: index, %1: index) -> index {
  %2 = "affine.apply"(%1, %0) {map = affine_map<()[s0, s1] -> (s1 * s0 floordiv s0 floordiv s0)>} : (index, index) -> index
  return %2 : index
}
