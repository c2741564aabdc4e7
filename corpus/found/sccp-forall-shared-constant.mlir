// plumbline: 1
// id: invalid-output-2de6b785
// kind: invalid-output
// passes: --sccp
// affects: mlir@22
// expect: compiles
// got: 'tensor.parallel_insert_slice' op may only insert into an output block argument
// why: a shared output that starts as a constant is replaced by it, even as the destination of an insertion.
func.func @main(%arg0: tensor<1xi32>, %arg1: index) {
  %cst = arith.constant dense<0> : tensor<1xi32>
  %0 = scf.forall (%arg2) in (%arg1) shared_outs(%arg3 = %cst) -> (tensor<1xi32>) {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %arg0 into %arg3[%arg2] [1] [1] : tensor<1xi32> into tensor<1xi32>
    }
  }
  return
}
