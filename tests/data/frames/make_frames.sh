#!/usr/bin/env bash
# Writes the short trajectories of 22 atoms from which the fuzzer of trajectory readers starts.
# Usage: make_frames.sh PROGRAM
set -euo pipefail

here=$(dirname "$0")
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
for format in dcd xtc trr; do
  "$1" run -c "$here/../amber/dipeptide/case.ini" --seed 1 --steps 1 --trajectory-every 1 --trajectory-format "$format" \
    --trajectory-atoms "index 1 to 22" --output "$scratch/$format"
  cp "$scratch/$format.$format" "$here/seed.$format"
done
