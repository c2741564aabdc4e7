// plumbline: 1
// id: invalid-output-canonicalize-7a151c22
// kind: invalid-output
// passes: --canonicalize
// affects: mlir@16 mlir@19 mlir@21 mlir@22
// expect: compiles
// got: its own parser refuses the output: elements literal type must have static shape
// why: `x ^ x` folds to a constant of a dynamic tensor type, which cannot be read back.
func.func @main(%0: tensor<?xi32>) -> tensor<?xi32> {
  %1 = "arith.xori"(%0, %0) : (tensor<?xi32>, tensor<?xi32>) -> tensor<?xi32>
  return %1 : tensor<?xi32>
}
