// Runs each program in a process of its own, so that one that dies or tramples memory leaves the others alone.
memref.global @plumbline_status : memref<i32> = dense<0>
func.func private @fork() -> i32
func.func private @alarm(i32) -> i32
func.func private @waitpid(i32, index, i32) -> i32
func.func private @fflush(index) -> i32

// True in the child. The parent waits, and prints `=` and the child's wait status on a line.
func.func @plumbline_fork(%seconds: i32) -> i1 {
  %null = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %newline = arith.constant 10 : i32
  %equals = arith.constant 61 : i32
  %pid = func.call @fork() : () -> i32
  %child = arith.cmpi eq, %pid, %zero : i32
  scf.if %child {
    %left = func.call @alarm(%seconds) : (i32) -> i32
  } else {
    %status = memref.get_global @plumbline_status : memref<i32>
    %unset = arith.constant -1 : i32
    memref.store %unset, %status[] : memref<i32>
    %address = memref.extract_aligned_pointer_as_index %status : memref<i32> -> index
    %waited = func.call @waitpid(%pid, %address, %zero) : (i32, index, i32) -> i32
    %bits = memref.load %status[] : memref<i32>
    %word = arith.extui %bits : i32 to i64
    func.call @plumbline_char(%equals) : (i32) -> ()
    func.call @plumbline_print(%word, %newline) : (i64, i32) -> ()
    %flushed = func.call @fflush(%null) : (index) -> i32
    // After SIGALRM, plumbline decides whether the other programs are worth a time-out each.
    %sigalrm = arith.constant 14 : i32
    %hung = arith.cmpi eq, %bits, %sigalrm : i32
    scf.if %hung {
      func.call @_exit(%zero) : (i32) -> ()
    }
  }
  return %child : i1
}

func.func @plumbline_exit() {
  %null = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %flushed = func.call @fflush(%null) : (index) -> i32
  func.call @_exit(%zero) : (i32) -> ()
  return
}
