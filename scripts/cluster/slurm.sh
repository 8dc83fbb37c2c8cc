#!/usr/bin/env bash
# Runs one work unit in each task of a Slurm job array. The nodes must share the folder.
#
#   rvase explore PROGRAM --sym-stdin 40 --split 64 --out run
#   sbatch --wait --array=1-64 slurm.sh run/units
#   rvase report run
#
# A task that is requeued or submitted again goes on from its checkpoint.
#SBATCH --job-name=rvase
#SBATCH --time=1:00:00
#SBATCH --mem=5G
#SBATCH --requeue
set -euo pipefail

exec "${RVASE:-rvase}" explore --resume "${1:?name the folder of units}/$SLURM_ARRAY_TASK_ID" \
    --jobs "${SLURM_CPUS_PER_TASK:-1}" --max-time "${UNIT_TIME:-55m}"
