// plumbline: 1
// id: wrong-result-lower-to-llvm-c7674fa4
// kind: wrong-result
// passes: --lower-to-llvm
// affects: triton@3.9.0:gfx942
// needs: encoding
// arg: dense<0> : tensor<2xi32>
// expect: %arg0 = dense<[-1, 0]>
// got: %arg0 = dense<[-1, -1]>
// why: `(-2, -1) / 2` is `(-1, 0)`, but the lowering takes the two quotients of consecutive numbers for equal.
module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 1 : i32, ttg.target = "hip:gfx942", "ttg.threads-per-warp" = 64 : i32} {
  "tt.func"() ({
  ^bb0(%0: !tt.ptr<i32>):
    %1 = "tt.make_range"() {end = 2 : i32, start = 0 : i32} : () -> tensor<2xi32, #ttg.slice<{dim = 1, parent = #ttg.slice<{dim = 2, parent = #ttg.blocked<{sizePerThread = [1, 1, 1], threadsPerWarp = [1, 1, 64], warpsPerCTA = [1, 1, 1], order = [2, 1, 0]}>}>}>>
    %2 = "tt.expand_dims"(%1) {axis = 1 : i32} : (tensor<2xi32, #ttg.slice<{dim = 1, parent = #ttg.slice<{dim = 2, parent = #ttg.blocked<{sizePerThread = [1, 1, 1], threadsPerWarp = [1, 1, 64], warpsPerCTA = [1, 1, 1], order = [2, 1, 0]}>}>}>>) -> tensor<2x1xi32, #ttg.slice<{dim = 2, parent = #ttg.blocked<{sizePerThread = [1, 1, 1], threadsPerWarp = [1, 1, 64], warpsPerCTA = [1, 1, 1], order = [2, 1, 0]}>}>>
    %3 = "tt.expand_dims"(%2) {axis = 2 : i32} : (tensor<2x1xi32, #ttg.slice<{dim = 2, parent = #ttg.blocked<{sizePerThread = [1, 1, 1], threadsPerWarp = [1, 1, 64], warpsPerCTA = [1, 1, 1], order = [2, 1, 0]}>}>>) -> tensor<2x1x1xi32, #ttg.blocked<{sizePerThread = [1, 1, 1], threadsPerWarp = [1, 1, 64], warpsPerCTA = [1, 1, 1], order = [2, 1, 0]}>>
    %4 = arith.constant dense<-2> : tensor<2x1x1xi32, #ttg.blocked<{sizePerThread = [1, 1, 1], threadsPerWarp = [1, 1, 64], warpsPerCTA = [1, 1, 1], order = [2, 1, 0]}>>
    %5 = "arith.addi"(%3, %4) : (tensor<2x1x1xi32, #ttg.blocked<{sizePerThread = [1, 1, 1], threadsPerWarp = [1, 1, 64], warpsPerCTA = [1, 1, 1], order = [2, 1, 0]}>>, tensor<2x1x1xi32, #ttg.blocked<{sizePerThread = [1, 1, 1], threadsPerWarp = [1, 1, 64], warpsPerCTA = [1, 1, 1], order = [2, 1, 0]}>>) -> tensor<2x1x1xi32, #ttg.blocked<{sizePerThread = [1, 1, 1], threadsPerWarp = [1, 1, 64], warpsPerCTA = [1, 1, 1], order = [2, 1, 0]}>>
    %6 = arith.constant dense<2> : tensor<2x1x1xi32, #ttg.blocked<{sizePerThread = [1, 1, 1], threadsPerWarp = [1, 1, 64], warpsPerCTA = [1, 1, 1], order = [2, 1, 0]}>>
    %7 = "arith.divsi"(%5, %6) : (tensor<2x1x1xi32, #ttg.blocked<{sizePerThread = [1, 1, 1], threadsPerWarp = [1, 1, 64], warpsPerCTA = [1, 1, 1], order = [2, 1, 0]}>>, tensor<2x1x1xi32, #ttg.blocked<{sizePerThread = [1, 1, 1], threadsPerWarp = [1, 1, 64], warpsPerCTA = [1, 1, 1], order = [2, 1, 0]}>>) -> tensor<2x1x1xi32, #ttg.blocked<{sizePerThread = [1, 1, 1], threadsPerWarp = [1, 1, 64], warpsPerCTA = [1, 1, 1], order = [2, 1, 0]}>>
    %8 = "tt.splat"(%0) : (!tt.ptr<i32>) -> tensor<2x1x1x!tt.ptr<i32>, #ttg.blocked<{sizePerThread = [1, 1, 1], threadsPerWarp = [1, 1, 64], warpsPerCTA = [1, 1, 1], order = [2, 1, 0]}>>
    %9 = "tt.addptr"(%8, %3) : (tensor<2x1x1x!tt.ptr<i32>, #ttg.blocked<{sizePerThread = [1, 1, 1], threadsPerWarp = [1, 1, 64], warpsPerCTA = [1, 1, 1], order = [2, 1, 0]}>>, tensor<2x1x1xi32, #ttg.blocked<{sizePerThread = [1, 1, 1], threadsPerWarp = [1, 1, 64], warpsPerCTA = [1, 1, 1], order = [2, 1, 0]}>>) -> tensor<2x1x1x!tt.ptr<i32>, #ttg.blocked<{sizePerThread = [1, 1, 1], threadsPerWarp = [1, 1, 64], warpsPerCTA = [1, 1, 1], order = [2, 1, 0]}>>
    "tt.store"(%9, %7) : (tensor<2x1x1x!tt.ptr<i32>, #ttg.blocked<{sizePerThread = [1, 1, 1], threadsPerWarp = [1, 1, 64], warpsPerCTA = [1, 1, 1], order = [2, 1, 0]}>>, tensor<2x1x1xi32, #ttg.blocked<{sizePerThread = [1, 1, 1], threadsPerWarp = [1, 1, 64], warpsPerCTA = [1, 1, 1], order = [2, 1, 0]}>>) -> ()
    "tt.return"() : () -> ()
  }) {function_type = (!tt.ptr<i32>) -> (), sym_name = "main", sym_visibility = "public"} : () -> ()
}
