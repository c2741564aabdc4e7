// plumbline: 1
// id: wrong-result-scf-for-loop-peeling-a71d3ffc
// kind: wrong-result
// passes: --scf-for-loop-peeling=peel-front=true
// affects: mlir@19 mlir@21 mlir@22
// arg: 0
// arg: 0
// arg: 1
// expect: 1
// got: 0
// native: shows-it
// why: a loop from 0 to 0 never runs, but the peeled first iteration does.
func.func @main(%arg0: index, %arg1: index, %arg2: index) -> index {
  %0 = scf.for %arg3 = %arg0 to %arg1 step %arg2 iter_args(%arg4 = %arg2) -> (index) {
    scf.yield %arg3 : index
  }
  return %0 : index
}
