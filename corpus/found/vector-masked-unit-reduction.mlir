// plumbline: 1
// id: wrong-result-canonicalize-7701e27e
// kind: wrong-result
// passes: --canonicalize
// affects: mlir@19 mlir@21 mlir@22
// arg: dense<false>
// arg: dense<1>
// arg: 0
// expect: 0
// got: 1
// native: shows-it
// why: the only lane is masked off, so the result is the accumulator.
func.func @main(%arg0: vector<1xi1>, %arg1: vector<1xi32>, %arg2: i32) -> i32 {
  %0 = vector.mask %arg0 { vector.multi_reduction <maxsi>, %arg1, %arg2 [0] : vector<1xi32> to i32 } : vector<1xi1> -> i32
  return %0 : i32
}
