"""Two switches that Triton's bindings lack, set by calling MLIR and LLVM inside libtriton."""

import ctypes
import functools
import mmap
import signal
import struct

from triton._C import libtriton

_SYMTAB = 2
_SYMBOL_SIZE = 24
_FAULTS = (signal.SIGABRT, signal.SIGBUS, signal.SIGFPE, signal.SIGILL, signal.SIGSEGV, signal.SIGTRAP)


def _offset(name: str) -> int:
    """From the library's full symbol table, as old releases export next to nothing."""
    with open(libtriton.__file__, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as elf:
        (start,), (size, count) = struct.unpack_from("<Q", elf, 0x28), struct.unpack_from("<HH", elf, 0x3A)
        sections = [struct.unpack_from("<IIQQQQI", elf, start + i * size) for i in range(count)]
        *_, table, length, link = next(section for section in sections if section[1] == _SYMTAB)
        *_, strings, strings_length, _ = sections[link]
        text = elf.find(b"\0" + name.encode() + b"\0", strings, strings + strings_length)
        key = struct.pack("<I", text + 1 - strings) if text >= 0 else b""
        at = elf.find(key, table, table + length) if key else -1
        while at >= 0 and (at - table) % _SYMBOL_SIZE:
            at = elf.find(key, at + 1, table + length)
        if at < 0:
            raise LookupError(f"libtriton has no {name}")
        return int(struct.unpack_from("<Q", elf, at + 8)[0])


@functools.cache
def _address(name: str) -> int:
    library = ctypes.CDLL(libtriton.__file__)
    if hasattr(library, name):
        return ctypes.cast(library[name], ctypes.c_void_p).value or 0
    return _address("PyInit_libtriton") - _offset("PyInit_libtriton") + _offset(name)


def print_generic_form() -> None:
    ctypes.CFUNCTYPE(None)(_address("_ZN4mlir27registerAsmPrinterCLOptionsEv"))()
    flags = b"triton --mlir-print-op-generic --mlir-print-local-scope --mlir-print-elementsattrs-with-hex-if-larger=-1"
    words = flags.split()
    parse = ctypes.CFUNCTYPE(None, ctypes.c_int, ctypes.c_void_p, ctypes.c_char_p)
    parse(_address("LLVMParseCommandLineOptions"))(len(words), (ctypes.c_char_p * len(words))(*words), b"")


@functools.cache
def _enable_recovery() -> int:
    """Newer releases of LLVM give it a flag, which older ones ignore."""
    try:
        return _address("_ZN4llvm20CrashRecoveryContext6EnableEb")
    except LookupError:
        return _address("_ZN4llvm20CrashRecoveryContext6EnableEv")


def let_crashes_through() -> None:
    """For the next run of passes. Triton would catch a crash, report it like any failure, and carry on.

    LLVM installs its handlers only if recovery is off, so it is turned on here and the handlers are taken out again.
    """
    ctypes.CFUNCTYPE(None, ctypes.c_bool)(_enable_recovery())(True)
    for fault in _FAULTS:
        signal.signal(fault, signal.SIG_DFL)
