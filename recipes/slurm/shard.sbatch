#!/usr/bin/env bash
#SBATCH --job-name=plumbline
#SBATCH --cpus-per-task=2
#SBATCH --mem-per-cpu=3G
# A shard that ran again would only repeat its cases.
#SBATCH --no-requeue
set -euo pipefail
shards=$1 folder=$2
shift 2
# With `exec`, plumbline itself gets the SIGTERM that comes with pre-emption or the time limit.
exec plumbline fuzz --shard "$SLURM_ARRAY_TASK_ID/$shards" --jobs "$SLURM_CPUS_PER_TASK" \
  --out "$folder/shards/$SLURM_ARRAY_TASK_ID" "$@"
