// plumbline: 1
// id: crash-186340f5
// kind: crash
// passes: none
// affects: triton@3.9.0
// needs: ill-typed
// expect: compiles
// got: SIGABRT
// why: the verifier inserts at `axis` without checking it, and corrupts the heap where it should refuse.
"tt.func"() ({
^bb0(%0: tensor<1xi32>):
  %1 = "tt.expand_dims"(%0) {axis = -1 : i32} : (tensor<1xi32>) -> tensor<1x1xi32>
  "tt.return"() : () -> ()
}) {function_type = (tensor<1xi32>) -> (), sym_name = "main", sym_visibility = "public"} : () -> ()
