import base64
import json
from contextlib import nullcontext
from typing import Any

import jax
from jaxlib.mlir import ir
from jaxlib.mlir.passmanager import PassManager


def pretend_chip(device_kind: str) -> Any:
    """Newer releases ask which chip they lower for."""
    if not hasattr(jax.sharding, "AbstractDevice"):
        return nullcontext()
    fields = {"device_kind": device_kind, "num_cores": 1, "platform": "tpu"}
    known = {name: value for name, value in fields.items() if name in jax.sharding.AbstractDevice.__annotations__}
    device = jax.sharding.AbstractDevice(**known)
    return jax.sharding.use_abstract_mesh(jax.sharding.AbstractMesh((1,), ("x",), abstract_device=device))


def to_mosaic(call: Any, inputs: Any, device_kind: str, context: Any) -> Any:
    """The module that Pallas hands to the TPU compiler."""
    with pretend_chip(device_kind):
        program = jax.jit(call).trace(*inputs).lower(lowering_platforms=("tpu",)).compiler_ir()
    ops = (op for function in program.body for op in function.regions[0].blocks[0])
    config = next(op.attributes["backend_config"].value for op in ops if "backend_config" in op.attributes)
    context.allow_unregistered_dialects = True
    module = ir.Module.parse(base64.b64decode(json.loads(config)["custom_call_config"]["body"]), context)
    PassManager.parse("builtin.module(mosaic-serde{serialize=false})", context).run(module.operation)
    return module
