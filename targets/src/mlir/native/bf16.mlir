// LLVM calls these to round to bf16, and libgcc before 13 lacks them. The result is the low half of a float register.
func.func @__truncsfbf2(%x: f32) -> f32 {
  %one = arith.constant 1 : i32
  %sixteen = arith.constant 16 : i32
  %below_half = arith.constant 0x7FFF : i32
  %quiet = arith.constant 0x40 : i32
  %bits = arith.bitcast %x : f32 to i32
  %cut = arith.shrui %bits, %sixteen : i32
  %odd = arith.andi %cut, %one : i32
  %bias = arith.addi %below_half, %odd : i32
  %biased = arith.addi %bits, %bias : i32
  %rounded = arith.shrui %biased, %sixteen : i32
  %nan = arith.ori %cut, %quiet : i32
  %is_nan = arith.cmpf uno, %x, %x : f32
  %half = arith.select %is_nan, %nan, %rounded : i32
  %result = arith.bitcast %half : i32 to f32
  return %result : f32
}

// The step to f32 rounds to odd, so that the two steps round as one.
func.func @__truncdfbf2(%x: f64) -> f32 {
  %near = arith.truncf %x : f64 to f32
  %back = arith.extf %near : f32 to f64
  %inexact = arith.cmpf one, %x, %back : f64
  %x_bits = arith.bitcast %x : f64 to i64
  %back_bits = arith.bitcast %back : f64 to i64
  %grew = arith.cmpi ugt, %back_bits, %x_bits : i64
  %too_far = arith.andi %inexact, %grew : i1
  %step = arith.extui %too_far : i1 to i32
  %sticky = arith.extui %inexact : i1 to i32
  %bits = arith.bitcast %near : f32 to i32
  %cut = arith.subi %bits, %step : i32
  %odd_bits = arith.ori %cut, %sticky : i32
  %odd = arith.bitcast %odd_bits : i32 to f32
  %result = func.call @__truncsfbf2(%odd) : (f32) -> f32
  return %result : f32
}
