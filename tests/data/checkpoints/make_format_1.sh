#!/usr/bin/env bash
# Usage: make_format_1.sh PROGRAM, where PROGRAM is a tessera that writes checkpoints of format 1.
# Stops a run between two rebuilds, and then takes it further for the energies that its resumption should give.
set -euo pipefail

cd "$(dirname "$0")"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
job=(run -c ../amber/dipeptide/case.ini --cutoff 0.75 --temperature 300 --barostat c-rescale --energy-every 5
  --trajectory-every 0 --backend cpu --output "$scratch/format-1")
"$1" "${job[@]}" --steps 27
cp "$scratch/format-1.chk" .
"$1" "${job[@]}" --steps 45
cp "$scratch/format-1.csv" .
