#!/usr/bin/env bash
# Takes a peptide from tleap to production in time-limited jobs. Run it again to resume; see ../stages.sh.
#
# If TESSERA_SUBMIT is set, production goes to Slurm, with its words as options of slurm/submit: "--ranks=1".

# shellcheck source=examples/stages.sh
source "$(dirname "$0")/../stages.sh"

minimize minimization
run heating
run npt

if [[ -v TESSERA_SUBMIT ]]; then
  prepare production
  read -ra request <<<"$TESSERA_SUBMIT"
  exec "$protocol/../../slurm/submit" "${request[@]}" until-finished "${options[@]}"
fi
run production
