// plumbline: 1
// id: invalid-output-math-expand-ops-e5bc653a
// kind: invalid-output
// passes: --math-expand-ops
// affects: mlir@22
// expect: compiles
// got: its own parser refuses the output: elements literal type must have static shape
// why: the expansion makes a constant of a dynamic tensor type, which cannot be read back.
func.func @main(%0: tensor<?xf32>) -> tensor<?xf32> {
  %1 = "math.exp2"(%0) : (tensor<?xf32>) -> tensor<?xf32>
  return %1 : tensor<?xf32>
}
