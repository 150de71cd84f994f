#!/usr/bin/env bash
# Tests and times the transports on a new cluster: slurm/submit check
#SBATCH --job-name=tessera-check
#SBATCH --output=%x-%j.out
#SBATCH --nodes=2

# Slurm runs a copy of this file, but remembers where the original is.
# shellcheck source=slurm/common.sh
source "${TESSERA_SLURM:-$(dirname "$(squeue -h -j "$SLURM_JOB_ID" -o %o | head -n 1)")}/common.sh"

begin_job
# Nothing in the check keeps a rank busy for long, so a link that hangs can be reported sooner than in a run.
export TESSERA_WAIT_TIMEOUT=${TESSERA_WAIT_TIMEOUT:-120}
launch check "$@"
