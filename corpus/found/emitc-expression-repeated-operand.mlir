// plumbline: 1
// id: invalid-output-8a9675f6
// kind: invalid-output
// passes: none
// run: round-trip
// affects: mlir@22
// expect: compiles
// got: its own parser refuses the output: region entry argument '%arg0' is already in use
// why: with one value as two operands, the printed region has two arguments of one name.
func.func @main(%0: i32) {
  %1 = "emitc.expression"(%0, %0) ({
  ^bb0(%2: i32, %3: i32):
    %4 = "emitc.mul"(%2, %3) : (i32, i32) -> i32
    "emitc.yield"(%4) : (i32) -> ()
  }) : (i32, i32) -> i32
  return
}
