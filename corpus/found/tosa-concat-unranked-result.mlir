// plumbline: 1
// id: crash-tosa-to-tensor-241c9417
// kind: crash
// passes: --tosa-to-tensor
// affects: mlir@19 mlir@21 mlir@22
// expect: compiles
// got: SIGSEGV in mlir::RankedTensorType::getShape < libMLIR+0xad3 < mlir::ConversionPattern::dispatchTo1To1
// why: an unranked result is valid, so the pass must lower it or refuse it.
func.func @main() -> tensor<*xi32> {
  %0 = "tosa.const"() <{values = dense<0> : tensor<1x1x1xi32>}> : () -> tensor<1x1x1xi32>
  %1 = tosa.concat %0 {axis = 2 : i32} : (tensor<1x1x1xi32>) -> tensor<*xi32>
  return %1 : tensor<*xi32>
}
