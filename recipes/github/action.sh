#!/usr/bin/env bash
# The body of action.yml. Standard output is dropped: it quotes the compiler, and the runner obeys lines that start
# with `::`. The job summary has the same findings.
set -euo pipefail

fuzz=(plumbline fuzz --seed "$INPUT_SEED" --shard "$INPUT_SHARD" --out "$INPUT_OUT/${INPUT_SHARD%/*}")
[[ -z ${INPUT_TARGET:-} ]] || fuzz+=(--target "$INPUT_TARGET")
[[ -z ${INPUT_TIME:-} ]] || fuzz+=(--time "$INPUT_TIME")
[[ -z ${INPUT_KNOWN:-} ]] || fuzz+=(--known "$INPUT_KNOWN")
[[ -z ${INPUT_STATE:-} ]] || fuzz+=(--state "$INPUT_STATE")
[[ -z ${INPUT_FAIL_ON:-} ]] || fuzz+=(--fail-on "$INPUT_FAIL_ON")
keep_build() { bash "$(dirname "$0")/../keep-build.sh" "${INPUT_TARGET:?last-green needs a target}" "$INPUT_LAST_GREEN"; }
if [[ -n ${INPUT_LAST_GREEN:-} && $INPUT_COMMAND != report ]]; then
  baseline=$INPUT_LAST_GREEN/bin/$(basename "${INPUT_TARGET:-}")
  # The first night is its own baseline, so all that it finds goes to the backlog.
  [[ -f $baseline ]] || keep_build
  fuzz+=(--baseline "$baseline")
fi
while IFS= read -r flag; do
  [[ -z $flag ]] || fuzz+=("$flag")
done <<<"${INPUT_FLAGS:-}"

case $INPUT_COMMAND in
  fuzz) exec "${fuzz[@]}" >/dev/null ;;
  # The report decides how the job ends.
  both) "${fuzz[@]}" >/dev/null || true ;;
  report) ;;
  *) echo "error: command must be fuzz, report or both" >&2 && exit 2 ;;
esac

status=0
plumbline report --strict "$INPUT_OUT" --out "$INPUT_REPORT" >/dev/null || status=$?
cat "$INPUT_REPORT/summary.md" >>"$GITHUB_STEP_SUMMARY"
head -n 1 "$INPUT_REPORT/summary.md"
[[ $status != 0 || -z ${INPUT_LAST_GREEN:-} ]] || keep_build
exit "$status"
