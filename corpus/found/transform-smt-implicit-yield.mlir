// plumbline: 1
// id: invalid-output-a5105f04
// kind: invalid-output
// passes: none
// run: round-trip
// affects: mlir@22
// expect: compiles
// got: its own parser refuses the output: 'transform.smt.constrain_params' op expected 'smt.yield' as terminator
// why: the printer leaves out the terminator, and the parser does not put it back.
func.func @main() {
  "transform.smt.constrain_params"() ({
    "smt.yield"() : () -> ()
  }) : () -> ()
  return
}
