// plumbline: 1
// id: crash-bf8b4f47
// kind: crash
// passes: none
// affects: triton@3.9.0
// needs: ill-typed encoding dynamic-shape
// expect: compiles
// got: LayoutUtils.cpp: Assertion `llvm::isPowerOf2_32(newOutDim) && newOutDim != _' failed.
// why: the verifier builds the layout of a tensor with a dynamic size, and asserts where it should refuse.
module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 1 : i32, ttg.target = "cuda:90", "ttg.threads-per-warp" = 32 : i32} {
  "tt.func"() ({
  ^bb0(%0: tensor<1x1x!tt.ptr<i8>, #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [1, 32], warpsPerCTA = [1, 1], order = [1, 0]}>>, %1: tensor<?x1xi32, #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [1, 32], warpsPerCTA = [1, 1], order = [1, 0]}>>):
    %2 = "tt.addptr"(%0, %1) : (tensor<1x1x!tt.ptr<i8>, #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [1, 32], warpsPerCTA = [1, 1], order = [1, 0]}>>, tensor<?x1xi32, #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [1, 32], warpsPerCTA = [1, 1], order = [1, 0]}>>) -> tensor<1x1x!tt.ptr<i8>, #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [1, 32], warpsPerCTA = [1, 1], order = [1, 0]}>>
    "tt.return"() : () -> ()
  }) {function_type = (tensor<1x1x!tt.ptr<i8>, #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [1, 32], warpsPerCTA = [1, 1], order = [1, 0]}>>, tensor<?x1xi32, #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [1, 32], warpsPerCTA = [1, 1], order = [1, 0]}>>) -> (), sym_name = "main", sym_visibility = "public"} : () -> ()
}
