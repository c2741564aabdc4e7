// plumbline: 1
// id: wrong-result-lift-cf-to-scf-961444ca
// kind: wrong-result
// passes: --lift-cf-to-scf
// affects: mlir@19 mlir@21 mlir@22
// arg: -18446744073709551615
// arg: dense<0>
// arg: dense<1>
// expect: dense<0>
// got: dense<1>
// native: shows-it
// why: the 65-bit flag is not 1, but it is cut to 64 bits before the comparison.
func.func @main(%0: i65, %1: vector<i32>, %2: vector<i32>) -> vector<i32> {
  "cf.switch"(%0)[^bb2, ^bb1] {case_operand_segments = array<i32: 0>, case_values = dense<1> : vector<i65>, operandSegmentSizes = array<i32: 1, 0, 0>} : (i65) -> ()
^bb1:
  return %2 : vector<i32>
^bb2:
  return %1 : vector<i32>
}
