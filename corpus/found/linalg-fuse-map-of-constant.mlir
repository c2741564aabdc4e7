// plumbline: 1
// id: crash-linalg-fuse-elementwise-ops-2e984b3d
// kind: crash
// passes: --linalg-fuse-elementwise-ops
// affects: mlir@19 mlir@21 mlir@22
// expect: compiles
// got: SIGSEGV in libMLIR+0x273 < libMLIR+0x684 < libMLIR+0xea7
// why: a `linalg.map` of a constant is valid.
func.func @main(%arg0: tensor<i32>) -> tensor<i32> {
  %cst = arith.constant dense<0> : tensor<i32>
  %mapped = linalg.map ins(%cst : tensor<i32>) outs(%arg0 : tensor<i32>)
    (%in: i32, %init: i32) {
      linalg.yield %in : i32
    }
  return %mapped : tensor<i32>
}
