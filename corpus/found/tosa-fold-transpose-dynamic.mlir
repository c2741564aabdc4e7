// plumbline: 1
// id: crash-tosa-layerwise-constant-fold-467e4bc7
// kind: crash
// passes: --tosa-layerwise-constant-fold
// affects: mlir@16 mlir@19 mlir@21 mlir@22
// expect: compiles
// got: SIGSEGV in libMLIR+0xab7 < libMLIR+0xea7
// why: a transposed constant may have a dynamic result type.
func.func @main() -> tensor<1x?x?xi8> {
  %0 = "tosa.const"() <{values = dense<0> : tensor<1x1x2xi8>}> : () -> tensor<1x1x2xi8>
  %1 = tosa.transpose %0 {perms = array<i32: 1, 2, 0>} : (tensor<1x1x2xi8>) -> tensor<1x?x?xi8>
  return %1 : tensor<1x?x?xi8>
}
