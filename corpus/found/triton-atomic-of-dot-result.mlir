// plumbline: 1
// id: crash-remove-layout-conversions-293a9e75
// kind: crash
// passes: --remove-layout-conversions=run=3
// affects: triton@3.9.0
// expect: compiles
// got: RemoveLayoutConversions.cpp: Assertion `operandEnc' failed.
// why: storing what an atomic add of a small product returns is valid, also from Python, but rewriting its layouts asserts.
module attributes {plumbline.warps = 1 : i32} {
  "tt.func"() ({
  ^bb0(%0: !tt.ptr<f32>):
    %a = arith.constant dense<1.0> : tensor<8x32xf16>
    %b = arith.constant dense<1.0> : tensor<32x8xf16>
    %2 = arith.constant dense<0.0> : tensor<8x8xf32>
    %3 = "tt.dot"(%a, %b, %2) : (tensor<8x32xf16>, tensor<32x8xf16>, tensor<8x8xf32>) -> tensor<8x8xf32>
    %4 = "tt.make_range"() {end = 8 : i32, start = 0 : i32} : () -> tensor<8xi32>
    %5 = "tt.expand_dims"(%4) {axis = 0 : i32} : (tensor<8xi32>) -> tensor<1x8xi32>
    %6 = "tt.broadcast"(%5) : (tensor<1x8xi32>) -> tensor<8x8xi32>
    %7 = "tt.splat"(%0) : (!tt.ptr<f32>) -> tensor<8x8x!tt.ptr<f32>>
    %8 = "tt.addptr"(%7, %6) : (tensor<8x8x!tt.ptr<f32>>, tensor<8x8xi32>) -> tensor<8x8x!tt.ptr<f32>>
    %9 = "tt.atomic_rmw"(%8, %3) {atomic_rmw_op = 5 : i32, scope = 1 : i32, sem = 4 : i32} : (tensor<8x8x!tt.ptr<f32>>, tensor<8x8xf32>) -> tensor<8x8xf32>
    "tt.store"(%7, %9) : (tensor<8x8x!tt.ptr<f32>>, tensor<8x8xf32>) -> ()
    "tt.return"() : () -> ()
  }) {arg_attrs = [{tt.divisibility = 16 : i32}], function_type = (!tt.ptr<f32>) -> (), sym_name = "main", sym_visibility = "public"} : () -> ()
}
