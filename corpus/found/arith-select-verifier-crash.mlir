// plumbline: 1
// id: crash-d421c43a
// kind: crash
// passes: none
// affects: mlir@19 mlir@21 mlir@22
// expect: compiles
// got: SIGSEGV in mlir::ShapedType::getShape < mlir::arith::SelectOp::verifyInvariantsImpl < libMLIR+0x174
// why: a vector condition with scalar values should be refused with a message.
func.func @main(%0: vector<i1>, %1: f32, %2: f32) -> f32 {
  %3 = "arith.select"(%0, %1, %2) : (vector<i1>, f32, f32) -> f32
  return %3 : f32
}
