"""Prints the seconds that Triton's passes take on `kernels.json`. `triton_rate.rs` runs it among a finding's files."""

import contextlib
import json
import sys
import time
from pathlib import Path

from triton_passes import parse, run, up_to

arch, seconds = sys.argv[1], 0.0
for text, warps, has_layouts in json.loads(Path("kernels.json").read_text()):
    Path("kernel.mlir").write_text(text)
    with contextlib.suppress(RuntimeError):
        module, passes = parse("kernel.mlir", arch), up_to(sys.maxsize, arch, warps, has_layouts)
        start = time.perf_counter()
        run(module, passes)
        seconds += time.perf_counter() - start
print(seconds)
