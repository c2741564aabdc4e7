// A strided `memref.copy` calls this. The runner's own is in a library that not every installation has.
llvm.func @memrefCopy(%size: i64, %source: DESCRIPTOR, %target: DESCRIPTOR) {
  %from = llvm.ptrtoint %source : DESCRIPTOR to i64
  %to = llvm.ptrtoint %target : DESCRIPTOR to i64
  func.call @plumbline_copy(%size, %from, %to) : (i64, i64, i64) -> ()
  llvm.return
}
func.func private @memmove(i64, i64, i64) -> i64

func.func @plumbline_field(%base: i64, %field: i64) -> i64 {
  %eight = arith.constant 8 : i64
  %offset = arith.muli %field, %eight : i64
  %address = arith.addi %base, %offset : i64
  %pointer = llvm.inttoptr %address : i64 to WORD_POINTER
  %word = "llvm.load"(%pointer) : (WORD_POINTER) -> i64
  return %word : i64
}

// An unranked memref is a rank and a pointer to: two pointers, the offset, the sizes and the strides.
func.func @plumbline_address(%memref: i64, %size: i64, %position: i64) -> (i64, i64) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %two = arith.constant 2 : i64
  %rank = func.call @plumbline_field(%memref, %zero) : (i64, i64) -> i64
  %fields = func.call @plumbline_field(%memref, %one) : (i64, i64) -> i64
  %data = func.call @plumbline_field(%fields, %one) : (i64, i64) -> i64
  %start = func.call @plumbline_field(%fields, %two) : (i64, i64) -> i64
  %dims = arith.index_cast %rank : i64 to index
  %end:3 = scf.for %dim = %c0 to %dims step %c1 iter_args(%at = %start, %rest = %position, %count = %one) -> (i64, i64, i64) {
    %three = arith.constant 3 : i64
    %number = arith.index_cast %dim : index to i64
    %length_field = arith.addi %number, %three : i64
    %stride_field = arith.addi %length_field, %rank : i64
    %length = func.call @plumbline_field(%fields, %length_field) : (i64, i64) -> i64
    %stride = func.call @plumbline_field(%fields, %stride_field) : (i64, i64) -> i64
    %divisor = arith.maxsi %length, %one : i64
    %index = arith.remui %rest, %divisor : i64
    %next_rest = arith.divui %rest, %divisor : i64
    %skip = arith.muli %index, %stride : i64
    %next_at = arith.addi %at, %skip : i64
    %next_count = arith.muli %count, %length : i64
    scf.yield %next_at, %next_rest, %next_count : i64, i64, i64
  }
  %bytes = arith.muli %end#0, %size : i64
  %address = arith.addi %data, %bytes : i64
  return %address, %end#2 : i64, i64
}

func.func @plumbline_copy(%size: i64, %source: i64, %target: i64) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i64
  %first, %elements = func.call @plumbline_address(%source, %size, %zero) : (i64, i64, i64) -> (i64, i64)
  %count = arith.index_cast %elements : i64 to index
  scf.for %step = %c0 to %count step %c1 {
    %position = arith.index_cast %step : index to i64
    %from:2 = func.call @plumbline_address(%source, %size, %position) : (i64, i64, i64) -> (i64, i64)
    %to:2 = func.call @plumbline_address(%target, %size, %position) : (i64, i64, i64) -> (i64, i64)
    %ignored = func.call @memmove(%to#0, %from#0, %size) : (i64, i64, i64) -> i64
  }
  return
}
