"""Verifies, transforms, prints and interprets StableHLO or MHLO. Its argument names the module that makes a context."""

import offline  # noqa: F401

# isort: split
import functools
import importlib
import sys
from typing import Any

from serve import Case, enter, serve

bindings = importlib.import_module(sys.argv[1])
ir, context = bindings.ir, bindings.context


def parse(source: Any) -> Any:
    """Old bindings keep diagnostics out of the exception."""
    said: list[str] = []

    def note(diagnostic: Any) -> bool:
        said.append(str(diagnostic.message))
        return True

    with context.attach_diagnostic_handler(note):
        try:
            return ir.Module.parse(source, context)
        except ValueError as error:
            raise ValueError(said[0] if said else str(error)) from None


@functools.cache
def manager(step: str) -> Any:
    from jaxlib.mlir.passmanager import PassManager

    passes = PassManager.parse(step, context)
    passes.enable_verifier(False)
    return passes


def handle(case: Case) -> str:
    if "op" in case:
        return str(context.is_registered_operation(case["op"]))
    enter("parse")
    module = parse(bytes(case["bytes"]) if "bytes" in case else case["text"])
    for name, step in case.get("passes", []):
        enter(name)
        manager(step).run(module.operation)
        enter("verify")
        module.operation.verify()
    if "inputs" in case:
        from jaxlib.mlir.dialects import stablehlo

        enter("the interpreter")
        with context:
            runs = [stablehlo.eval_module(module, [ir.Attribute.parse(x) for x in xs]) for xs in case["inputs"]]
        return "".join(f"{result}\n" for results in runs for result in results)
    enter("print")
    if "print" not in case:
        return ""
    generic = case["print"] == "generic"
    return str(module.operation.get_asm(print_generic_op_form=generic, use_local_scope=generic, assume_verified=True))


serve(handle, fork=True)
