// plumbline: 1
// id: invalid-output-5a26ce02
// kind: invalid-output
// passes: --simplify
// affects: builtin
// expect: compiles
// got: `arith.trunci`: wrong operand or result type
func.func @main(%0: i1) -> i32 {
  %1 = "arith.extsi"(%0) : (i1) -> i64
  %2 = "arith.trunci"(%1) : (i64) -> i32
  return %2 : i32
}
