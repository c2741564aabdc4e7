// plumbline: 1
// id: invalid-output-e33538f4
// kind: invalid-output
// passes: --tosa-to-linalg
// affects: mlir@16 mlir@19 mlir@21 mlir@22
// expect: compiles
// got: 'tensor.expand_shape' op expected number of static shape dims to be equal to the output rank (2) but found 0 inputs instead
// why: the reduced dimension may be dynamic in the result's type, but the lowering cannot expand to it.
func.func @main(%arg0: tensor<1x?xi1>) -> tensor<?x?xi1> {
  %0 = tosa.reduce_any %arg0 {axis = 1 : i32} : (tensor<1x?xi1>) -> tensor<?x?xi1>
  return %0 : tensor<?x?xi1>
}
