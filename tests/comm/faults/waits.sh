#!/usr/bin/env bash
# Usage: waits.sh MPIRUN COMM_FAULTS
# Wherever a rank waits, a link error ends the job at once, and a stall ends it at the time limit.
set -u
mpirun=$1 program=$2
failed=0

# expect TEST TEXT WAIT_TIMEOUT
expect() {
  local output status
  output=$(TESSERA_WAIT_TIMEOUT=$3 timeout -k 5 60 "$mpirun" -n 2 "$program" --gtest_filter="Wait.$1" 2>&1)
  status=$?
  if [[ $status == 3 && $output == *"$2"* ]]; then
    echo "ok: $1"
  else
    printf 'FAILED: %s gave status %s and:\n%s\n' "$1" "$status" "$output"
    failed=1
  fi
}

for kind in stream event driver library collective; do
  expect "LinkError/$kind" 'on rank 1: the link is down' 1200
  expect "Stall/$kind" 'gave up waiting for' 2
done
exit $failed
