#!/usr/bin/env bash
# Usage: launch.sh MPIRUN TEST_COMM
# A job that is started wrongly is refused with status 2 and one message.
set -u
mpirun=$1 program=$2
failed=0

# refused TEXT COMMAND...
refused() {
  local output status
  output=$(timeout 60 "${@:2}" "$program" --gtest_filter='World.*' 2>&1)
  status=$?
  if [[ $status != 2 || $(grep -c -e "$1" <<<"$output") != 1 ]]; then
    printf 'FAILED: %s gave status %s and:\n%s\n' "${*:2}" "$status" "$output"
    failed=1
  fi
}

refused --mpi=pmix env SLURM_STEP_NUM_TASKS=4 SLURM_PROCID=0
refused "launcher of the MPI" env MPI_LOCALNRANKS=4 PMI_SIZE=4
refused TESSERA_WAIT_TIMEOUT env TESSERA_WAIT_TIMEOUT=soon "$mpirun" -n 2
# A batch script's own process sees the job's task count, but no step.
SLURM_NTASKS=4 SLURM_PROCID=0 "$program" --gtest_filter='World.*' --gtest_brief=1 || failed=1
exit $failed
