// plumbline: 1
// id: invalid-output-191c7d06
// kind: invalid-output
// passes: --xegpu-propagate-layout
// affects: mlir@21 mlir@22
// expect: compiles
// got: 'func.call' op incorrect number of operands for callee
// why: the pass drops the arguments of a function's declaration, and its calls no longer match.
func.func @main(%arg0: !pdl.operation) {
  %0 = call @s2(%arg0) : (!pdl.operation) -> !pdl.value
  return
}
func.func private @s2(!pdl.operation) -> !pdl.value
