// Input and output for the harness. The inputs are in a global that is not constant, so that nothing can fold them.
memref.global @plumbline_cursor : memref<index> = dense<0>
memref.global @plumbline_printed : memref<index> = dense<0>
func.func private @putchar(i32) -> i32
func.func private @_exit(i32)

func.func @plumbline_seek(%at: index) {
  %cursor = memref.get_global @plumbline_cursor : memref<index>
  memref.store %at, %cursor[] : memref<index>
  return
}

func.func @plumbline_read() -> i64 {
  %cursor = memref.get_global @plumbline_cursor : memref<index>
  %inputs = memref.get_global @plumbline_inputs : memref<WORDSxi64>
  %at = memref.load %cursor[] : memref<index>
  %one = arith.constant 1 : index
  %next = arith.addi %at, %one : index
  memref.store %next, %cursor[] : memref<index>
  %word = memref.load %inputs[%at] : memref<WORDSxi64>
  return %word : i64
}

// Stops after four million characters, since a miscompiled size can be anything.
func.func @plumbline_char(%char: i32) {
  %printed = memref.get_global @plumbline_printed : memref<index>
  %before = memref.load %printed[] : memref<index>
  %one = arith.constant 1 : index
  %most = arith.constant 4000000 : index
  %after = arith.addi %before, %one : index
  memref.store %after, %printed[] : memref<index>
  %flood = arith.cmpi ugt, %after, %most : index
  scf.if %flood {
    %status = arith.constant 99 : i32
    func.call @_exit(%status) : (i32) -> ()
  }
  %ignored = func.call @putchar(%char) : (i32) -> i32
  return
}

// Prints a word in hexadecimal, and a character after it.
func.func @plumbline_print(%word: i64, %then: i32) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c64 = arith.constant 64 : index
  %zero = arith.constant 0 : i64
  %top = arith.constant 60 : i64
  %nibble = arith.constant 15 : i32
  %ten = arith.constant 10 : i32
  %digits = arith.constant 48 : i32
  %letters = arith.constant 87 : i32
  scf.for %step = %c0 to %c64 step %c4 {
    %done = arith.index_cast %step : index to i64
    %shift = arith.subi %top, %done : i64
    %high = arith.shrui %word, %shift : i64
    %begun = arith.cmpi ne, %high, %zero : i64
    %last = arith.cmpi eq, %shift, %zero : i64
    %shown = arith.ori %begun, %last : i1
    scf.if %shown {
      %low = arith.trunci %high : i64 to i32
      %digit = arith.andi %low, %nibble : i32
      %decimal = arith.cmpi ult, %digit, %ten : i32
      %base = arith.select %decimal, %digits, %letters : i32
      %char = arith.addi %base, %digit : i32
      func.call @plumbline_char(%char) : (i32) -> ()
    }
  }
  func.call @plumbline_char(%then) : (i32) -> ()
  return
}
