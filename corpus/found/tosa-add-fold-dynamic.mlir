// plumbline: 1
// id: invalid-output-canonicalize-142b9f81
// kind: invalid-output
// passes: --canonicalize
// affects: mlir@19 mlir@21 mlir@22
// expect: compiles
// got: its own parser refuses the output: elements literal type must have static shape
// why: the fold makes a constant of a dynamic tensor type, which cannot be read back.
func.func @main() -> tensor<?xf32> {
  %0 = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %1 = "tosa.add"(%0, %0) : (tensor<1xf32>, tensor<1xf32>) -> tensor<?xf32>
  return %1 : tensor<?xf32>
}
