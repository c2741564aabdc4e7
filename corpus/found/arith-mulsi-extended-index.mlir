// plumbline: 1
// id: invalid-output-695d66b6
// kind: invalid-output
// passes: --canonicalize
// affects: mlir@16 mlir@19 mlir@21 mlir@22
// expect: compiles
// got: 'arith.extsi' op result #0 must be signless-fixed-width-integer-like, but got 'index'
// why: `mulsi_extended` takes `index`, and the `extsi` that replaces it does not.
func.func @main(%arg0: index) -> index {
  %c1 = arith.constant 1 : index
  %low, %high = arith.mulsi_extended %arg0, %c1 : index
  return %high : index
}
