"""Times `check` on a network with random weights under a 40-pass lowering, with a wrong rewrite planted in one pass.

Usage: python3 benches/model.py PLUMBLINE [PASS...]

Each PASS is one of those in PLANTED, or `none`. It needs Debian's mlir-22-tools.
"""

import json
import math
import os
import random
import shlex
import struct
import subprocess
import sys
import tempfile
import time
from pathlib import Path

OPT = "mlir-opt-22"
BATCH, WIDTH = 128, 256
PASSES = """
    inline canonicalize cse symbol-dce linalg-fold-unit-extent-dims canonicalize linalg-generalize-named-ops
    linalg-fuse-elementwise-ops sccp cse eliminate-empty-tensors empty-tensor-to-alloc-tensor
    one-shot-bufferize{bufferize-function-boundaries=true}
    canonicalize cse func.func(buffer-hoisting) func.func(buffer-loop-hoisting) convert-bufferization-to-memref
    convert-linalg-to-affine-loops func.func(affine-loop-invariant-code-motion) func.func(affine-simplify-structures)
    fold-memref-alias-ops canonicalize lower-affine loop-invariant-code-motion control-flow-sink cse
    expand-strided-metadata canonicalize convert-scf-to-cf convert-math-to-llvm convert-arith-to-llvm
    convert-index-to-llvm finalize-memref-to-llvm convert-func-to-llvm convert-cf-to-llvm reconcile-unrealized-casts
    canonicalize cse llvm-legalize-for-export
"""
# After each of these passes, the one op becomes the other.
PLANTED = {
    "sccp": ("arith.maximumf", "arith.minimumf"),
    "control-flow-sink": ("arith.addf", "arith.subf"),
    "reconcile-unrealized-casts": ("llvm.fadd", "llvm.fsub"),
}


def weights(*sizes: int) -> str:
    count = math.prod(sizes)
    data = struct.pack(f"<{count}f", *(random.gauss(0, WIDTH**-0.5) for _ in range(count)))
    return f'arith.constant dense<"0x{data.hex()}"> : tensor<{"x".join(map(str, sizes))}xf32>'


def network() -> str:
    """Two dense layers, each with a bias and a ReLU."""
    rows, matrix, bias = f"tensor<{BATCH}x{WIDTH}xf32>", f"tensor<{WIDTH}x{WIDTH}xf32>", f"tensor<{WIDTH}xf32>"
    whole, last = "affine_map<(i, j) -> (i, j)>", "affine_map<(i, j) -> (j)>"
    layers = "".join(
        f"""
  %w{n} = {weights(WIDTH, WIDTH)}
  %b{n} = {weights(WIDTH)}
  %e{n} = tensor.empty() : {rows}
  %z{n} = linalg.fill ins(%zero : f32) outs(%e{n} : {rows}) -> {rows}
  %p{n} = linalg.matmul ins(%x{n}, %w{n} : {rows}, {matrix}) outs(%z{n} : {rows}) -> {rows}
  %x{n + 1} = linalg.generic {{indexing_maps = [{whole}, {last}, {whole}], iterator_types = ["parallel", "parallel"]}}
      ins(%p{n}, %b{n} : {rows}, {bias}) outs(%e{n} : {rows}) {{
  ^bb0(%product: f32, %bias: f32, %unused: f32):
    %sum = arith.addf %product, %bias : f32
    %active = arith.maximumf %sum, %zero : f32
    linalg.yield %active : f32
  }} -> {rows}"""
        for n in range(2)
    )
    body = f"  %zero = arith.constant 0.0 : f32{layers}\n  return %x2 : {rows}"
    return f"func.func @mlp(%x0: {rows}) -> {rows} {{\n{body}\n}}\n"


def faulty_opt(planted: str, args: list[str]) -> None:
    """Acts as mlir-opt, but stops after the planted pass to rewrite what that printed."""
    pipeline = next((arg for arg in args if arg.startswith("--pass-pipeline=") and planted in arg), None)
    if pipeline is None:
        os.execvp(OPT, [OPT, *args])
    head, rest = pipeline.split(planted, 1)
    depth = head.count("(") - head.count(")")
    flags = [arg for arg in args if arg != pipeline]
    first = subprocess.run([OPT, head + planted + ")" * depth, *flags], stdout=subprocess.PIPE, text=True)
    rewritten = first.stdout.replace(*PLANTED[planted])
    if first.returncode != 0 or not rest.startswith(","):
        print(rewritten, end="")
        sys.exit(first.returncode)
    others = "--pass-pipeline=" + "builtin.module(" * depth + rest[1:]
    sys.exit(subprocess.run([OPT, others, *flags], input=rewritten, text=True).returncode)


def main(plumbline: str, *planted: str) -> None:
    random.seed(1)
    passes = f"--passes=--pass-pipeline='builtin.module({','.join(PASSES.split())})'"
    with tempfile.TemporaryDirectory() as name:
        model = Path(name, "mlp.mlir")
        model.write_text(network())
        for guilty in planted or ["none", *PLANTED]:
            tool, out = Path(name, f"{guilty}-opt"), Path(name, guilty)
            command = shlex.join([sys.executable, str(Path(__file__).resolve()), "--as-opt", guilty])
            tool.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
            tool.chmod(0o755)
            start, before = time.monotonic(), os.times()
            status = subprocess.run([plumbline, "check", model, "--target", tool, passes, "--out", out]).returncode
            seconds, cpu = time.monotonic() - start, sum(os.times()[2:4]) - sum(before[2:4])
            findings = json.loads((out / "summary.json").read_text())["findings"]
            blamed = [(finding["pass"], finding["op_count"]) for finding in findings]
            print(f"planted in {guilty}: exit {status}, blamed {blamed}, {seconds:.0f} s, {cpu:.0f} s of CPU")


if __name__ == "__main__":
    if sys.argv[1] == "--as-opt":
        faulty_opt(sys.argv[2], sys.argv[3:])
    else:
        main(*sys.argv[1:])
