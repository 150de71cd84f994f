#!/usr/bin/env bash
# Takes a freshly packed bilayer to production in CHARMM-GUI's stages. Run it again to resume; see ../stages.sh.

# shellcheck source=examples/stages.sh
source "$(dirname "$0")/../stages.sh"

minimize minimization
for number in 1 2 3 4 5 6; do run "equilibration$number"; done
run production
