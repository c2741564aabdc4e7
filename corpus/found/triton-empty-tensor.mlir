// plumbline: 1
// id: accepts-invalid-tt-power-of-two-27798d98
// kind: accepts-invalid
// passes: none
// affects: triton@3.9.0
// rule: tt.splat.power-of-two
// needs: ill-typed empty-shape
// expect: rejected
// got: accepted
// why: a tensor has a power of two of elements, but the test for that also passes 0.
"tt.func"() ({
^bb0(%0: !tt.ptr<i8>):
  %1 = "tt.splat"(%0) : (!tt.ptr<i8>) -> tensor<0x!tt.ptr<i8>>
  "tt.return"() : () -> ()
}) {function_type = (!tt.ptr<i8>) -> (), sym_name = "main", sym_visibility = "public"} : () -> ()
