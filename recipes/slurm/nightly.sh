#!/usr/bin/env bash
# Runs a campaign as a Slurm job array, merges the shards, waits, and exits as `plumbline report --strict` does.
#
#   nightly.sh SHARDS FOLDER [FLAG..]      The flags go to `plumbline fuzz`.
#   LAST_GREEN=runs/last-green nightly.sh 16 runs/today --target build/bin/my-opt --time 4h --state runs/state
#
# LAST_GREEN is a folder in which the last build that passed is kept. The job fails only on what that build gets right.
# All shards can use one --state, and each night then starts where the last one ended.
# The nodes must share FOLDER and the current folder, and have plumbline on PATH. Set SEED to repeat a campaign, and
# sbatch's own variables (SBATCH_PARTITION, SBATCH_TIMELIMIT) or the lines in shard.sbatch to suit the cluster.
set -euo pipefail
usage="usage: $0 SHARDS FOLDER [FLAG..]"
shards=${1:?$usage} folder=${2:?$usage} here=$(dirname "$0")
shift 2
# All shards need the same seed.
seed=${SEED:-$(date +%s)}

target='' previous=''
for flag; do
  [[ $previous != --target && $flag != --target=* ]] || target=${flag#--target=}
  previous=$flag
done
keep_build() { bash "$here/../keep-build.sh" "${target:?LAST_GREEN needs --target}" "$LAST_GREEN"; }
if [[ -n ${LAST_GREEN:-} ]]; then
  baseline=$LAST_GREEN/bin/$(basename "$target")
  # The first night is its own baseline, so all that it finds goes to the backlog.
  [[ -f $baseline ]] || keep_build
  set -- "$@" --baseline "$baseline"
fi

mkdir -p "$(dirname "$folder")"
mkdir "$folder" "$folder/logs" "$folder/shards"
array=$(sbatch --parsable --array="0-$((shards - 1))" --output="$folder/logs/shard-%a.log" \
  "$here/shard.sbatch" "$shards" "$folder" --seed "$seed" "$@")
array=${array%%;*}
echo "job $array runs $shards shards with seed $seed"

# `afterany`, because the report is how you learn that a shard failed.
status=0
sbatch --quiet --wait --dependency="afterany:$array" --output="$folder/logs/report.log" \
  "$here/report.sbatch" "$folder" || status=$?
cat "$folder/logs/report.log"
[[ $status != 0 || -z ${LAST_GREEN:-} ]] || keep_build
exit "$status"
