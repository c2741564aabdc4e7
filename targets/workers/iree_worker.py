"""Runs `@main` of a module that iree-compile has written."""

from pathlib import Path
from typing import Any

import iree.runtime

from arrays import call_on_each
from serve import Case, enter, serve


def handle(case: Case) -> str:
    enter("run")
    module = iree.runtime.load_vm_flatbuffer(Path(case["module"]).read_bytes(), driver="local-sync")

    def call(inputs: list[Any]) -> list[Any]:
        results = module.main(*inputs)
        results = () if results is None else results if isinstance(results, tuple) else (results,)
        return [result.to_host() for result in results]

    return call_on_each(call, case["inputs"])


serve(handle, fork=True)
