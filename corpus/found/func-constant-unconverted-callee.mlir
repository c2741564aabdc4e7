// plumbline: 1
// id: invalid-output-5ca2415a
// kind: invalid-output
// passes: --convert-func-to-llvm
// affects: mlir@19 mlir@21 mlir@22
// expect: compiles
// got: 'llvm.mlir.addressof' op must reference a global defined by 'llvm.mlir.global', 'llvm.mlir.alias' or 'llvm.func' or 'llvm.mlir.ifunc'
// why: the function cannot be converted, but the constant that names it becomes an LLVM address.
func.func @main(%arg0: tensor<?xi32>, %arg1: i32, %arg2: i1) {
  %f = constant @callee2 : (i1, i32, tensor<?xi32>) -> (i1, i32, tensor<?xi32>)
  %0:3 = call_indirect %f(%arg2, %arg1, %arg0) : (i1, i32, tensor<?xi32>) -> (i1, i32, tensor<?xi32>)
  return
}
func.func @callee2(%arg0: i1, %arg1: i32, %arg2: tensor<?xi32>) -> (i1, i32, tensor<?xi32>) {
  return %arg0, %arg1, %arg2 : i1, i32, tensor<?xi32>
}
