// plumbline: 1
// id: wrong-result-lower-loops-bba43704
// kind: wrong-result
// passes: --lower-loops
// affects: builtin
// arg: 1
// arg: 0
// expect: 0
// got: 1
func.func @main(%0: index, %1: index) -> index {
  %2 = "scf.for"(%1, %1, %0, %1) ({
  ^bb0(%3: index, %4: index):
    "scf.yield"(%0) : (index) -> ()
  }) : (index, index, index, index) -> index
  return %2 : index
}
