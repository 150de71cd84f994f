#!/usr/bin/env bash
# One rank for each GPU of a node: slurm/submit one-node -c run.ini
#SBATCH --job-name=tessera
#SBATCH --output=%x-%j.out
#SBATCH --nodes=1
#SBATCH --signal=USR1@300

# Slurm runs a copy of this file, but remembers where the original is.
# shellcheck source=slurm/common.sh
source "${TESSERA_SLURM:-$(dirname "$(squeue -h -j "$SLURM_JOB_ID" -o %o | head -n 1)")}/common.sh"

begin_job
launch "$@"
