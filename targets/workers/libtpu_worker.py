"""Compiles a kernel ahead of time with libtpu, and answers with the lowered IR from its dumps.

Arguments: the TPU topology, then flags for libtpu. A case is the script that a finding would carry, without its head.
"""

import offline  # noqa: F401

# isort: split
import os
import sys
from pathlib import Path

DUMPS = Path("dumps").absolute()
os.environ["LIBTPU_INIT_ARGS"] = " ".join([f"--xla_mosaic_dump_to={DUMPS}", *sys.argv[2:]])

from ahead_of_time import compile_for, tpu_device  # noqa: E402
from mosaic_context import context  # noqa: E402
from serve import Case, serve  # noqa: E402

device = tpu_device(sys.argv[1])


def handle(case: Case) -> str:
    for dump in DUMPS.glob("*"):
        dump.unlink()
    script = {"TEXT": case["text"], "context": context}
    exec(case["script"], script)
    compile_for(device, script["call"], script["inputs"])
    lowered = sorted(DUMPS.glob("*-post-apply-vector-layout-simplify.txt"))
    return lowered[-1].read_text() if lowered else ""


serve(handle, fork=False)
