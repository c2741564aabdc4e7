// plumbline: 1
// id: wrong-result-int-range-optimizations-207280ba
// kind: wrong-result
// passes: --int-range-optimizations
// affects: mlir@19 mlir@21 mlir@22
// arg: true
// arg: 0
// arg: false
// arg: 1
// arg: 0
// expect: true
// got: false
// native: shows-it
// why: a loop with no iterations gives its initial value, `true`, but the analysis takes only the other branch's value.
func.func @main(%arg0: i1, %arg1: index, %arg2: i1, %arg3: index, %arg4: index) -> i1 {
  %true = arith.constant true
  %0 = scf.if %arg0 -> (i1) {
    %1 = scf.parallel (%arg5) = (%arg4) to (%arg1) step (%arg3) init (%true) -> i1 {
      scf.reduce(%true : i1) {
      ^bb0(%arg6: i1, %arg7: i1):
        scf.reduce.return %arg2 : i1
      }
    }
    scf.yield %1 : i1
  } else {
    %1 = arith.xori %true, %true : i1
    scf.yield %1 : i1
  }
  return %0 : i1
}
