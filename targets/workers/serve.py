"""The worker's half of the protocol in `targets/src/python/worker.rs`.

A request is one line: a JSON list of cases. The answer is a line of JSON for each case, then `.STATUS STAGE`.
"""

import json
import mmap
import os
import sys
from collections.abc import Callable
from typing import Any, TextIO

Case = dict[str, Any]

# Shared with forked children, so that it outlives one that crashes.
_stage = mmap.mmap(-1, 64)


def enter(stage: str) -> None:
    """Names the step that a failure from now on belongs to."""
    _stage[:] = stage.encode()[: len(_stage)].ljust(len(_stage))


def _current_stage() -> str:
    return _stage[:].decode().strip()


def _answer(cases: list[Case], handle: Callable[[Case], str], out: TextIO) -> None:
    for case in cases:
        enter("")
        reply: dict[str, Any]
        try:
            reply = {"Done": handle(case)}
        except Exception as error:
            reply = {"Failed": {"stage": _current_stage(), "exception": type(error).__name__, "message": str(error)}}
        print(json.dumps(reply), file=out, flush=True)


def serve(handle: Callable[[Case], str], *, fork: bool) -> None:
    """Answers requests until input ends. With `fork`, a crash costs only a fork. jax does not survive forking."""
    out = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    for line in sys.stdin:
        cases, status = json.loads(line), 0
        if not fork:
            _answer(cases, handle, out)
        elif child := os.fork():
            status = os.waitpid(child, 0)[1]
        else:
            _answer(cases, handle, out)
            os._exit(0)
        print(f"\n.{status} {_current_stage()}", file=out, flush=True)
