#!/usr/bin/env bash
# Usage: make_checkpoint.sh FORMAT PROGRAM, where PROGRAM is the release that introduced checkpoints of that format.
# Stops a run between two rebuilds, and then takes it further for the energies that its resumption should give.
set -euo pipefail

cd "$(dirname "$0")"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
job=(run -c ../amber/dipeptide/case.ini --cutoff 0.75 --temperature 300 --barostat c-rescale --energy-every 5
  --trajectory-every 0 --backend cpu --output "$scratch/format-$1")
(($1 == 1)) || job+=(--restrain-positions "not water, 5000" --barostat-time 0.5 --barostat-every 10)
"$2" "${job[@]}" --steps 27
cp "$scratch/format-$1.chk" .
"$2" "${job[@]}" --steps 45
cp "$scratch/format-$1.csv" .
