"""Triton's own passes for one architecture, as far as the LLVM dialect."""

import functools
import importlib
from collections.abc import Callable
from typing import Any

from triton._C import libtriton
from triton.backends import backends
from triton.backends.compiler import GPUTarget

from triton_native import let_crashes_through

# The stage, the pass's name, and what adds it to a pass manager.
Step = tuple[str, str, Callable[[Any], None]]


class _Lowered(Exception):
    """The back end is about to leave MLIR."""


class _Recorder:
    """Stands for a part of libtriton, and notes the passes that a back end adds in place of running them."""

    def __init__(self, real: Any, note: Callable[[str, Callable[[Any], None]], None]) -> None:
        self._real, self._note = real, note

    def __getattr__(self, name: str) -> Any:
        real = getattr(self._real, name)
        if name == "pass_manager":
            return lambda *_: _Idle()
        if name == "to_module":
            raise _Lowered
        if name.startswith("add_") or (callable(real) and "passes" in self._real.__name__):
            step = name.removeprefix("add_").replace("_", "-")
            return lambda _, *args: self._note(step, lambda manager: real(manager, *args))
        return _Recorder(real, self._note) if isinstance(real, type(libtriton)) else real


class _Idle:
    """A pass manager or a module that does nothing."""

    context = None

    def enable_debug(self) -> bool:
        return False

    def str_nodebug(self) -> str:
        return ""

    def __getattr__(self, name: str) -> Callable[..., None]:
        return lambda *_: None


def gpu(arch: str) -> GPUTarget:
    return GPUTarget("cuda", int(arch[2:]), 32) if arch.startswith("sm") else GPUTarget("hip", arch, 64)


@functools.cache
def backend(arch: str) -> Any:
    return backends["nvidia" if arch.startswith("sm") else "amd"].compiler(gpu(arch))


@functools.cache
def steps(arch: str, warps: int) -> list[Step]:
    """What the back end runs from Triton IR down to the LLVM dialect."""
    compiler, found = backend(arch), []
    stages: dict[str, Any] = {}
    options = compiler.parse_options({"num_warps": warps, "enable_fp_fusion": True})
    language = getattr(importlib.import_module("triton.backends.compiler"), "Language", None)
    compiler.add_stages(stages, options, *([language.TRITON] if language else []))
    names = type(compiler).make_ttir.__globals__
    real = {name: names[name] for name in ("ir", "passes", "llvm", "nvidia", "amd") if name in names}
    try:
        for stage in ("ttir", "ttgir", "llir"):
            names.update({k: _Recorder(v, lambda *step, at=stage: found.append((at, *step))) for k, v in real.items()})
            stages[stage](_Idle(), {})
    except _Lowered:
        pass
    finally:
        names.update(real)
    # It only adds line numbers.
    return [step for step in found if step[1] != "di-scope"]


def up_to(length: int, arch: str, warps: int, has_layouts: bool) -> list[Step]:
    """The first `length` passes, where the last stage counts as one. A kernel with layouts starts at that stage."""
    early = [step for step in steps(arch, warps) if step[0] != "llir"]
    lowering = steps(arch, warps)[len(early) :] if length > len(early) else []
    return lowering if has_layouts else early[:length] + lowering


@functools.cache
def context(arch: str) -> Any:
    made = libtriton.ir.context()
    libtriton.ir.load_dialects(made)
    backend(arch).load_dialects(made)
    if hasattr(made, "disable_multithreading"):
        made.disable_multithreading()
    return made


def parse(path: str, arch: str) -> Any:
    module = libtriton.ir.parse_mlir_module(path, context(arch))
    module.context = context(arch)
    return module


def run(module: Any, chosen: list[Step]) -> None:
    manager = libtriton.ir.pass_manager(module.context)
    for _, _, add in chosen:
        add(manager)
    let_crashes_through()
    try:
        manager.run(module, "passes")
    except TypeError:
        manager.run(module)
