// plumbline: 1
// id: invalid-output-arith-expand-ca6da0f0
// kind: invalid-output
// passes: --arith-expand
// affects: mlir@16 mlir@19 mlir@21 mlir@22
// expect: compiles
// got: its own parser refuses the output: elements literal type must have static shape
// why: the expansion makes a constant of a dynamic tensor type, which cannot be read back.
func.func @main(%0: tensor<?xindex>, %1: tensor<?xindex>) -> tensor<?xindex> {
  %2 = "arith.ceildivui"(%0, %1) : (tensor<?xindex>, tensor<?xindex>) -> tensor<?xindex>
  return %2 : tensor<?xindex>
}
