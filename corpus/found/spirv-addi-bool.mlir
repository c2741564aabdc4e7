// plumbline: 1
// id: invalid-output-892ab6c0
// kind: invalid-output
// passes: --convert-tensor-to-spirv
// affects: mlir@16 mlir@19 mlir@21 mlir@22
// expect: compiles
// got: 'spirv.IAdd' op operand #0 must be 8/16/32/64-bit integer or fixed-length vector of 8/16/32/64-bit integer values of length 2/3/4/8/16 or Cooperative Matrix of 8/16/32/64-bit integer values, but got 'i1'
// why: `addi` takes `i1`, and the `spirv.IAdd` that replaces it does not.
func.func @main(%arg0: i1) -> i1 {
  %0 = arith.addi %arg0, %arg0 : i1
  return %0 : i1
}
