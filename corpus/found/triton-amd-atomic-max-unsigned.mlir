// plumbline: 1
// id: wrong-result-lower-to-llvm-540aa76d
// kind: wrong-result
// passes: --lower-to-llvm
// affects: triton@3.9.0:gfx942
// needs: nothing
// arg: dense<0> : tensor<1xi32>
// expect: %arg0 = dense<[1]>
// got: %arg0 = dense<[0]>
// why: the signed maximum of -1 and 1 is 1, but lanes that share an address are first combined with `umax`.
"tt.func"() ({
^bb0(%0: !tt.ptr<i32>):
  %1 = arith.constant 1 : i32
  %2 = arith.constant dense<-1> : tensor<2xi32>
  %3 = "tt.scan"(%2) ({
  ^bb0(%4: i32, %5: i32):
    "tt.scan.return"(%1) : (i32) -> ()
  }) {axis = 0 : i32, reverse = false} : (tensor<2xi32>) -> tensor<2xi32>
  %6 = "tt.splat"(%0) : (!tt.ptr<i32>) -> tensor<2x!tt.ptr<i32>>
  %7 = "tt.atomic_rmw"(%6, %3) {atomic_rmw_op = 6 : i32, scope = 1 : i32, sem = 4 : i32} : (tensor<2x!tt.ptr<i32>>, tensor<2xi32>) -> tensor<2xi32>
  "tt.return"() : () -> ()
}) {function_type = (!tt.ptr<i32>) -> (), sym_name = "main", sym_visibility = "public"} : () -> ()
