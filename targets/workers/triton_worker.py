"""Reads a kernel with Triton, runs the start of a back end's passes on it, and prints it."""

import json
import os
import sys
import tempfile
from pathlib import Path

from serve import Case, serve
from triton_native import let_crashes_through, print_generic_form
from triton_passes import parse, run, steps, up_to

ARCH, FORM = sys.argv[1:]
if FORM == "generic":
    print_generic_form()

# Triton's exceptions say only that something failed. What did is on the standard error, so that is kept for each case.
said = tempfile.TemporaryFile("w+b", buffering=0)  # noqa: SIM115
stderr = os.dup(2)


class TritonError(Exception):
    pass


def last_words() -> str:
    said.seek(0)
    return (said.read() or b"").decode(errors="replace")


def pass_on_last_words() -> None:
    os.write(stderr, last_words().encode())


def compile_kernel(case: Case) -> str:
    path = Path("kernel.mlir")
    path.write_text(case["text"])
    module = parse(str(path), ARCH)
    if "passes" in case:
        run(module, up_to(case["passes"], ARCH, case["warps"], case["has_layouts"]))
    return str(getattr(module, "str_nodebug", module.str)())


def handle(case: Case) -> str:
    if "text" not in case:
        return json.dumps([name for stage, name, _ in steps(ARCH, 1) if stage != "llir"])
    said.seek(0)
    said.truncate()
    os.dup2(said.fileno(), 2)
    try:
        return compile_kernel(case)
    except RuntimeError as error:
        raise TritonError(f"{error}\n{last_words()}") from error
    finally:
        os.dup2(stderr, 2)


# Both are slow the first time, and a fork should not repeat that.
steps(ARCH, 1)
let_crashes_through()
serve(handle, fork=True, after_death=pass_on_last_words)
