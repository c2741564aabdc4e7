#!/usr/bin/env bash
# The lines of the built-in compiler that the seeds and corpora reach. Usage: fuzz/coverage.sh [LLVM's bin folder]
set -euo pipefail
cd "$(dirname "$0")"
llvm=${1:+$1/}
rm -rf coverage
RUSTFLAGS="-C instrument-coverage --cfg fuzzing" LLVM_PROFILE_FILE=/dev/null \
  cargo build --release --bins --target-dir target/coverage
objects=()
for target in parse verify lower relayout; do
  find "seeds/$target" "corpus/$target" -type f -print0 2>/dev/null |
    LLVM_PROFILE_FILE="coverage/%m.profraw" xargs -0 "target/coverage/release/$target" 2>/dev/null || true
  objects+=(-object "target/coverage/release/$target")
done
"${llvm}llvm-profdata" merge -sparse coverage/*.profraw -o coverage/all.profdata
"${llvm}llvm-cov" report -instr-profile coverage/all.profdata "${objects[@]}" -sources ../compiler/src
