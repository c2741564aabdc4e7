// plumbline: 1
// id: invalid-output-d6a0a64b
// kind: invalid-output
// passes: --remove-dead-values
// affects: mlir@22
// expect: compiles
// got: 'func.constant' op reference to function with mismatched type
// why: the function's signature is changed, though a `func.constant` takes its address.
func.func private @callee0(%arg0: memref<?xf32>) -> (i32, f32) {
  %cst = arith.constant 0.000000e+00 : f32
  %c0_i32 = arith.constant 0 : i32
  return %c0_i32, %cst : i32, f32
}
func.func @main(%arg0: memref<?xf32>) {
  %f = constant @callee0 : (memref<?xf32>) -> (i32, f32)
  %0:2 = call_indirect %f(%arg0) : (memref<?xf32>) -> (i32, f32)
  return
}
