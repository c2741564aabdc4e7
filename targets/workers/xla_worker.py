"""Compiles a module with XLA for the CPU, and runs it. Its arguments are XLA's flags."""

import offline  # noqa: F401

# isort: split
import os
import sys

os.environ["XLA_FLAGS"] = " ".join(sys.argv[1:])

from arrays import call_on_each  # noqa: E402
from serve import Case, enter, serve  # noqa: E402
from xla_cpu import compile_for_cpu, run  # noqa: E402


def handle(case: Case) -> str:
    enter("compile")
    executable = compile_for_cpu(case["text"])
    enter("run")
    return call_on_each(lambda inputs: run(executable, inputs), case["inputs"])


# No thread starts before the first case, so a fork from here is safe.
serve(handle, fork=True)
