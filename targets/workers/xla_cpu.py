from typing import Any

import jax
from jax.extend.backend import get_backend, get_compile_options

jax.config.update("jax_enable_x64", True)


def compile_for_cpu(text: str) -> Any:
    cpu = get_backend("cpu")
    return cpu.compile_and_load(text, cpu.devices()[:1], get_compile_options(num_replicas=1, num_partitions=1))


def run(executable: Any, inputs: list[Any]) -> Any:
    return jax.device_get(executable.execute([jax.device_put(x) for x in inputs]))
