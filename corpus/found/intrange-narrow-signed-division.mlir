// plumbline: 1
// id: wrong-result-arith-int-range-narrowing-2d51b440
// kind: wrong-result
// passes: --arith-int-range-narrowing=int-bitwidths-supported=16
// affects: mlir@21 mlir@22
// arg: -1
// expect: 32767
// got: 65535
// native: shows-it
// why: 65535 / 2 is 32767, but the signed division is narrowed to `i16`, where 65535 is -1.
func.func @main(%arg0: i16) -> i32 {
  %0 = arith.extui %arg0 : i16 to i32
  %c2_i32 = arith.constant 2 : i32
  %1 = arith.floordivsi %0, %c2_i32 : i32
  return %1 : i32
}
