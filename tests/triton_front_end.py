"""Writes the Triton IR that each `N.py` in this folder stands for into `N.mlir`. `triton.rs` runs it."""

import runpy
import sys
from pathlib import Path
from typing import Any

import triton_launch
from triton_native import print_generic_form
from triton_passes import backend, context, gpu, run, steps


def write_ir(source: Any, target: Any, grid: Any, num_warps: int) -> None:
    compiler = backend("sm90")
    options = compiler.parse_options({})
    functions = compiler.get_codegen_implementation(options)
    module = source.make_ir(gpu("sm90"), options, functions, compiler.get_module_map(), context("sm90"))
    run(module, [step for step in steps("sm90", num_warps) if step[0] == "ttir"])
    script.with_suffix(".mlir").write_text(module.str_nodebug())


print_generic_form()
triton_launch.launch = write_ir
for script in map(Path, sys.argv[1:]):
    runpy.run_path(str(script))
