#!/usr/bin/env bash
# Times a system that is replicated once for each rank: slurm/submit --nodes=4 weak-scaling -c run.ini
#SBATCH --job-name=tessera-weak
#SBATCH --output=%x-%j.out
#SBATCH --nodes=1
#SBATCH --exclusive

# Slurm runs a copy of this file, but remembers where the original is.
# shellcheck source=slurm/common.sh
source "${TESSERA_SLURM:-$(dirname "$(squeue -h -j "$SLURM_JOB_ID" -o %o | head -n 1)")}/common.sh"

begin_job
study weak "$@"
