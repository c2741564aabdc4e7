"""The worker's half of the protocol in `targets/src/python/worker.rs`.

A request is one line: a JSON list of cases. The answer is a line of JSON for each case, then `.STATUS STAGE`: the
wait status of the process that took the request, 0 if it lives, and where it was.
"""

import json
import mmap
import os
import sys
from collections.abc import Callable
from typing import Any

Case = dict[str, Any]

# Shared with forked children, so that it outlives one that crashes.
_stage = mmap.mmap(-1, 64)


def enter(stage: str) -> None:
    """Names the step that a failure from now on belongs to."""
    _stage[:] = stage.encode()[: len(_stage)].ljust(len(_stage))


def _current_stage() -> str:
    return _stage[:].decode().strip()


def _reply(case: Case, handle: Callable[[Case], str]) -> dict[str, Any]:
    try:
        return {"Done": handle(case)}
    except Exception as error:
        return {"Failed": {"stage": _current_stage(), "exception": type(error).__name__, "message": str(error)}}


def serve(handle: Callable[[Case], str], *, fork: bool, after_death: Callable[[], None] = lambda: None) -> None:
    """Answers requests until input ends. With `fork`, a crash costs only a fork. No thread survives one."""
    out = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    enter("")
    while fork and (child := os.fork()):
        status = os.waitpid(child, 0)[1]
        if not _current_stage():
            # It ended between requests, so nobody is waiting for an answer.
            sys.exit(128 + os.WTERMSIG(status) if status else 0)
        after_death()
        print(f"\n.{status} {_current_stage()}", file=out, flush=True)
        enter("")
    for line in sys.stdin:
        for case in json.loads(line):
            enter("the compiler")
            print(json.dumps(_reply(case, handle)), file=out, flush=True)
        enter("")
        print(".0 ", file=out, flush=True)
