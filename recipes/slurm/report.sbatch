#!/usr/bin/env bash
#SBATCH --job-name=plumbline-report
#SBATCH --cpus-per-task=1
#SBATCH --mem-per-cpu=1G
exec plumbline report --strict "$1/shards" --out "$1/report"
