// plumbline: 1
// id: rejects-valid-2937f729
// kind: rejects-valid
// passes: none
// affects: mlir@16 mlir@19 mlir@21 mlir@22
// expect: accepted
// got: 'scf.index_switch' op has duplicate case value: 9223372036854775807
// why: the two case values differ, but the largest `i64` is called a duplicate.
func.func @main(%0: index) {
  "scf.index_switch"(%0) ({
    "scf.yield"() : () -> ()
  }, {
    "scf.yield"() : () -> ()
  }, {
    "scf.yield"() : () -> ()
  }) {cases = array<i64: 65535, 9223372036854775807>} : (index) -> ()
  return
}
