// plumbline: 1
// id: invalid-output-3f04dc57
// kind: invalid-output
// passes: --tosa-to-scf
// affects: mlir@16 mlir@19 mlir@21 mlir@22
// expect: compiles
// got: 'tensor.extract' op incorrect number of indices for extract_element
// why: a condition of one element may have rank 1, but it is read with no index.
func.func @main(%0: tensor<1xi1>) {
  "tosa.while_loop"() ({
    "tosa.yield"(%0) : (tensor<1xi1>) -> ()
  }, {
    "tosa.yield"() : () -> ()
  }) : () -> ()
  return
}
