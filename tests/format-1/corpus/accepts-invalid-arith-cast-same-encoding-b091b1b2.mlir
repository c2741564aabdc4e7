// plumbline: 1
// id: accepts-invalid-arith-cast-same-encoding-b091b1b2
// kind: accepts-invalid
// passes: none
// affects: builtin
// rule: arith.fptosi.same-encoding
// expect: rejected
// got: accepted
func.func @main(%0: tensor<f32>) -> tensor<i32, "b"> {
  %1 = "arith.fptosi"(%0) : (tensor<f32>) -> tensor<i32, "b">
  return %1 : tensor<i32, "b">
}
