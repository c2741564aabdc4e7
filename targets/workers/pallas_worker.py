"""Lowers a Pallas kernel, and answers with its Mosaic module. It needs no libtpu.

Its argument is the kind of chip. A case is the Python that defines `call` and its `inputs`.
"""

import offline  # noqa: F401

# isort: split
import sys
from typing import Any

# If Pallas cannot be imported, the worker must not start: in a case, that would be a finding.
import jax.experimental.pallas.tpu  # noqa: F401

from mosaic_context import context
from pallas_lowering import to_mosaic
from serve import Case, serve


def unwrapped(error: BaseException) -> BaseException:
    """Older releases wrap whatever a lowering rule raises, refusals too."""
    while type(error).__name__ in ("LoweringException", "JaxStackTraceBeforeTransformation") and error.__cause__:
        error = error.__cause__
    return error


def handle(case: Case) -> str:
    script: dict[str, Any] = {}
    try:
        exec(case["script"], script)
        module = to_mosaic(script["call"], script["inputs"], sys.argv[1], context)
    except Exception as error:
        raise unwrapped(error) from None
    return str(module.operation.get_asm(print_generic_op_form=True, use_local_scope=True, assume_verified=True))


serve(handle, fork=False)
