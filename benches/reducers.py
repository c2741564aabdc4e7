"""Compares plumbline's reducer with mlir-reduce and cvise, on the same generated failures and the same script.

Usage: python3 benches/reducers.py PLUMBLINE [SECONDS]

A reducer that passes SECONDS on one failure is stopped, and what it has by then is measured. It needs Debian's
mlir-22-tools and cvise.
"""

import re
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

OPT = ["mlir-opt-22", "--mlir-disable-threading"]
EACH = 5
# An op to generate, a pass, and what the verifier then says of the pass's output.
BUGS = [
    ("arith.addui_extended", "--convert-arith-to-llvm", "llvm.extractvalue. op result"),
    ("vector.mask", "--convert-vector-to-scf", "expects only one operation to mask"),
    ("tosa.cond_if", "--tosa-to-scf", "incorrect number of indices"),
    ("math.isnan", "--convert-math-to-llvm", "is.fpclass. op operand"),
]
SMALLEST = 12
# The exit status of `timeout`.
STOPPED = 124


def size(path: Path) -> int:
    """All ops but the module, constants and terminators included."""
    printed = subprocess.run([*OPT, "--mlir-print-op-generic", path], capture_output=True, text=True).stdout
    return len(re.findall(r'"\w+\.[\w.]+"\(', printed)) - 1


def write_script(path: Path, flag: str, message: str, interesting: int) -> None:
    opt, log = shlex.join(OPT), shlex.quote(str(path.with_name("runs")))
    path.write_text(
        f'#!/bin/sh\nf=${{1:-case.mlir}}\nopt() {{ echo >>{log}; {opt} "$@" 2>&1; }}\n'
        f'opt {flag} "$f" | grep -q "error.*{message}" && opt "$f" >/dev/null && exit {interesting}\n'
        f"exit {1 - interesting}\n"
    )
    path.chmod(0o755)


def count_own_runs(command: list[str], folder: Path) -> None:
    """A wrapper that counts would slow plumbline's own starts of the tool, so this run is not timed."""
    wrapper = folder / "counting-opt"
    wrapper.write_text(f'#!/bin/sh\necho >>{shlex.quote(str(folder / "runs"))}\nexec {OPT[0]} "$@"\n')
    wrapper.chmod(0o755)
    command = [str(wrapper) if word == "mlir@22" else word for word in command]
    subprocess.run(command, cwd=folder, capture_output=True, check=True)


def failures(plumbline: str, folder: Path) -> Iterator[tuple[str, str, str]]:
    for op, flag, message in BUGS:
        generate = [plumbline, "generate", "--target", "mlir@22", "--ops", op, "--seed", "1", "--count", "2000"]
        programs = subprocess.run(generate, capture_output=True, text=True, check=True).stdout.split("// -----\n")
        write_script(folder / "test.sh", flag, message, 0)
        found = 0
        for program in (text for text in programs if text.count("\n") > SMALLEST):
            (folder / "case.mlir").write_text(program)
            if subprocess.run(["./test.sh"], cwd=folder).returncode == 0:
                yield program, flag, message
                found += 1
            if found == EACH:
                break


def commands(plumbline: str, flag: str) -> dict[str, list[str]]:
    ours = [plumbline, "reduce", "case.mlir", "-o", "case.mlir", "--target", "mlir@22"]
    tree = "--reduction-tree=traversal-mode=0 test=./test.sh"
    return {
        "plumbline": [*ours, f"--passes={flag}"],
        "plumbline --test": [*ours, "--test", "./test.sh"],
        "mlir-reduce": ["/usr/lib/llvm-22/bin/mlir-reduce", "case.mlir", tree, "-o", "reduced.mlir"],
        "cvise": ["cvise", "--n", "1", "--not-c", "./test.sh", "case.mlir"],
    }


def main(plumbline: str, limit: str = "600") -> None:
    plumbline = str(Path(plumbline).resolve())
    rows: dict[str, list[tuple[int, int, float, int]]] = {}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        case, reduced, runs = folder / "case.mlir", folder / "reduced.mlir", folder / "runs"
        for program, flag, message in list(failures(plumbline, folder)):
            case.write_text(program)
            rows.setdefault("unreduced", []).append((size(case), 0, 0.0, 0))
            for reducer, command in commands(plumbline, flag).items():
                case.write_text(program)
                runs.write_text("")
                write_script(folder / "test.sh", flag, message, int(reducer == "mlir-reduce"))
                if reducer == "plumbline":
                    count_own_runs(command, folder)
                    case.write_text(program)
                start = time.monotonic()
                status = subprocess.run(["timeout", limit, *command], cwd=folder, capture_output=True).returncode
                seconds = time.monotonic() - start
                if reduced.exists():
                    reduced.replace(case)
                rows.setdefault(reducer, []).append((size(case), len(runs.read_text()), seconds, status))
    print("| Reducer | Failures | Median ops | Total ops | Beats plumbline | Tool runs | Seconds | Stopped | Died |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|--:|")
    for reducer, results in rows.items():
        sizes, counts, times, statuses = zip(*results)
        wins = sum(own[0] < ours[0] for own, ours in zip(results, rows["plumbline"]))
        cells = [len(sizes), statistics.median(sizes), sum(sizes), wins, sum(counts), round(sum(times))]
        cells += [statuses.count(STOPPED), sum(status not in (0, STOPPED) for status in statuses)]
        print(f"| {reducer} | {' | '.join(map(str, cells))} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
