from contextlib import nullcontext
from typing import Any

import jax
from jax.experimental import topologies


def tpu_device(topology: str) -> Any:
    return topologies.get_topology_desc(topology, "tpu").devices[0]


def compile_for(device: Any, call: Any, inputs: Any) -> None:
    mesh = jax.sharding.Mesh([device], ["x"])
    sharding = jax.sharding.NamedSharding(mesh, jax.sharding.PartitionSpec())
    inputs = [jax.ShapeDtypeStruct(x.shape, x.dtype, sharding=sharding) for x in inputs]
    use_mesh = getattr(jax.sharding, "use_abstract_mesh", None)
    with use_mesh(mesh.abstract_mesh) if use_mesh else nullcontext():
        jax.jit(call, out_shardings=sharding).lower(*inputs).compile()
