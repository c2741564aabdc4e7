// plumbline: 1
// id: wrong-result-arith-int-range-narrowing-81be016e
// kind: wrong-result
// passes: --arith-int-range-narrowing=int-bitwidths-supported=1,8,16,32,64
// affects: mlir@21 mlir@22
// arg: 0
// expect: false
// got: true
// native: shows-it
// why: 0 > 1 is false, but the operands are narrowed to `i1`, where 1 is -1.
func.func @main(%arg0: i32) -> i1 {
  %c1_i32 = arith.constant 1 : i32
  %0 = arith.minui %arg0, %c1_i32 : i32
  %1 = arith.cmpi sgt, %0, %c1_i32 : i32
  return %1 : i1
}
