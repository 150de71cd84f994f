#!/usr/bin/env bash
# Runs to the last step, however many time limits that takes: slurm/submit --ranks=4 until-finished -c run.ini
# Before each limit Slurm signals the ranks, which stop with a checkpoint, and the job then requeues itself.
#SBATCH --job-name=tessera
#SBATCH --output=%x-%j.out
#SBATCH --nodes=1
#SBATCH --signal=USR1@300
#SBATCH --requeue
#SBATCH --open-mode=append

# Slurm runs a copy of this file, but remembers where the original is.
# shellcheck source=slurm/common.sh
source "${TESSERA_SLURM:-$(dirname "$(squeue -h -j "$SLURM_JOB_ID" -o %o | head -n 1)")}/common.sh"

begin_job
[[ ${1:-} != run ]] || shift
[[ " $* " == *" --json "* ]] || set -- "$@" --json
requeues=${SLURM_RESTART_COUNT:-0}
last_step_file=.tessera-$SLURM_JOB_ID.step
last_step=$(cat "$last_step_file" 2>/dev/null || echo 0)
rm -f "$last_step_file"

# A failure ends the job here, with the status of the program. So does scancel, which also signals this shell.
result=$(launch run "$@")
echo "$result"
[[ $result =~ \"step\":[[:space:]]*([0-9]+) ]] || fail "the program reported no step"
step=${BASH_REMATCH[1]}

if [[ $result =~ \"finished\":[[:space:]]*true ]]; then
  echo "Finished at step $step after $requeues requeue(s)"
  exit 0
fi
((step > last_step)) || fail "the run is still at step $step; is the time limit well above stop_seconds?"
((requeues < max_requeues)) || fail "stopped at step $step after max_requeues = $max_requeues; submit again to go on"
echo "Stopped at step $step; requeueing"
echo "$step" >"$last_step_file"
# One task of an array has the ID of the whole array, so tasks go by their index.
job=${SLURM_ARRAY_JOB_ID:+${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID}
scontrol requeue "${job:-$SLURM_JOB_ID}"
