// plumbline: 1
// id: wrong-result-fold-d374a12b
// kind: wrong-result
// passes: --fold
// affects: builtin
// expect: 1
// got: -1
func.func @main() -> i32 {
  %0 = arith.constant true
  %1 = "arith.extui"(%0) : (i1) -> i32
  return %1 : i32
}
