"""Prints the seconds that Mosaic's passes take on `kernels.json`. `mosaic_rate.rs` runs it."""

import contextlib
import json
import runpy
import time
from pathlib import Path

# A finding's script sets the variables, and has the context and the list of passes.
script = runpy.run_path("reproduce.py")
ir, context = script["ir"], script["context"]
manager = script["PassManager"].parse(f"builtin.module(func.func({','.join(script['PASSES'])}))", context)

seconds = 0.0
for text in json.loads(Path("kernels.json").read_text()):
    with contextlib.suppress(ir.MLIRError):
        module = ir.Module.parse(text, context)
        start = time.perf_counter()
        try:
            manager.run(module.operation)
        finally:
            seconds += time.perf_counter() - start
print(seconds)
