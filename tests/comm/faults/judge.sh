#!/usr/bin/env bash
# Usage: judge.sh MPIRUN COMM_FAULTS VARIANT...
# A rank that dies, freezes, fails or never comes must end the job with the cause; one that is only busy must not.
set -u
mpirun=$1 program=$2
shift 2
failed=0

# expect FAULT STATUS_PATTERN OUTPUT_PATTERN [VARIABLE=VALUE...]
expect() {
  local output status
  output=$(env "${@:4}" timeout -k 5 60 "$mpirun" -n 3 "$program" \
    --gtest_color=no --gtest_filter="Fault.$1/$variant" 2>&1)
  status=$?
  if [[ $output == *"no GPU"* || $output =~ (has no|cannot load)\ NCCL ]]; then
    echo "skipped: $variant is not available"
    exit $((failed ? 1 : 77))
  elif [[ $status =~ ^($2)$ && $output =~ $3 ]]; then
    echo "ok: $1 on $variant"
  else
    printf 'FAILED: %s on %s gave status %s and:\n%s\n' "$1" "$variant" "$status" "$output"
    failed=1
  fi
}

for variant; do
  # NCCL may notice the broken connection first, and needs longer to start.
  broken='NCCL' patience=2
  [[ $variant == device_* ]] && patience=10
  expect Killed '137|9|3' "rank 1 .*signal 9|Killed \(signal 9\)|$broken"
  expect Frozen 3 'rank 1 has died or is frozen' TESSERA_HEARTBEAT_TIMEOUT=2
  expect Throws 1 'the disk is full'
  expect Absent 3 'gave up waiting for' TESSERA_WAIT_TIMEOUT=$patience
done
expect Busy 0 'PASSED.* 1 test' TESSERA_HEARTBEAT_TIMEOUT=2
expect Busy 0 'no second thread.*PASSED.* 1 test|PASSED.* 1 test.*no second thread' TESSERA_HEARTBEAT_TIMEOUT=1 FUNNELED_MPI=1
expect Frozen 3 'gave up waiting for' TESSERA_HEARTBEAT_TIMEOUT=0 TESSERA_WAIT_TIMEOUT="$patience"
exit $failed
