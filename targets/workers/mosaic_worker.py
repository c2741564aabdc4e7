"""Reads a kernel with jaxlib, runs passes on it and prints it. It never imports jax, so it starts fast and can fork."""

import offline  # noqa: F401

# isort: split
import functools
from typing import Any

from jaxlib.mlir import ir
from jaxlib.mlir.passmanager import PassManager

from mosaic_context import context
from serve import Case, enter, serve


@functools.cache
def manager(step: str) -> Any:
    return PassManager.parse(f"builtin.module(func.func({step}))", context)


def handle(case: Case) -> str:
    if "op" in case:
        return str(context.is_registered_operation(case["op"]))
    enter("parse")
    module = ir.Module.parse(bytes(case["bytes"]) if "bytes" in case else case["text"], context)
    for step in case.get("passes", []):
        enter(step.partition("{")[0])
        manager(step).run(module.operation)
    enter("print")
    if "print" not in case:
        return ""
    generic = case["print"] == "generic"
    return str(module.operation.get_asm(print_generic_op_form=generic, use_local_scope=generic, assume_verified=True))


serve(handle, fork=True)
