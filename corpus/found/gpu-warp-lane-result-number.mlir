// plumbline: 1
// id: invalid-output-a07eba2e
// kind: invalid-output
// passes: none
// run: round-trip
// affects: mlir@21 mlir@22
// expect: compiles
// got: its own parser refuses the output: result number not allowed in argument list
// why: the lane is one of an op's several results, which the parser refuses as `%0#0`.
func.func @main(%0: index, %1: i32, %2: f32) {
  %3, %4 = "gpu.warp_execute_on_lane_0"(%0, %1, %0, %0) <{warp_size = 5 : i64}> ({
  ^bb0(%5: i32, %6: index, %7: index):
    "gpu.yield"(%6, %2) : (index, f32) -> ()
  }) : (index, i32, index, index) -> (index, f32)
  "gpu.warp_execute_on_lane_0"(%3, %1) <{warp_size = 5 : i64}> ({
  ^bb0(%8: i32):
    "gpu.yield"() : () -> ()
  }) : (index, i32) -> ()
  return
}
