# shellcheck shell=bash
# Runs the stages of a protocol in order. Source it from a script beside system.ini and one INI file for each stage.
#
# Outputs go to the current folder, and the script's arguments go to every stage. From the environment:
#
#   TESSERA_PROGRAM       the program; by default the one built or installed with these files, else that on the PATH
#   TESSERA_LAUNCHER      words to put before it, such as "mpirun -n 4" or "srun --gpus=1"
#   TESSERA_STEP_FACTOR   multiplies each stage's step counts and output intervals; keep it the same when you resume

set -eo pipefail

protocol=$(cd "$(dirname "$0")" && pwd -P)
user_options=("$@")
read -ra launcher <<<"${TESSERA_LAUNCHER:-}"
factor=${TESSERA_STEP_FACTOR:-1}
program=${TESSERA_PROGRAM:-}
previous_stage=
readonly fewest_minimization_steps=100 # Fewer leave clashes that the dynamics would not survive.

fail() {
  printf 'error: %s\n' "$*" >&2
  exit 2
}

for candidate in "$protocol"/../../{build,../..}/bin/tessera; do
  [[ -n $program || ! -x $candidate ]] || program=$candidate
done
program=$(type -P "${program:-tessera}") || fail "cannot find the program: build it, or set TESSERA_PROGRAM"
[[ $factor =~ ^[0-9]*\.?[0-9]+([eE][-+]?[0-9]+)?$ ]] || fail "TESSERA_STEP_FACTOR is '$factor', which is not a number"

# prepare STAGE [FEWEST_STEPS] sets $options to those of the stage, which starts where the one before it ended.
prepare() {
  mapfile -t options < <(LC_ALL=C awk -F '[ \t]*=[ \t]*' -v factor="$factor" -v fewest="${2:-1}" '
    factor != 1 && $1 ~ /^(steps|ramp-steps|(energy|trajectory|checkpoint)-every)$/ && $2 + 0 > 0 {
      count = $2 * factor
      printf "--%s\n%.0f\n", $1, (count > fewest ? count : fewest)
    }' "$protocol/$1.ini")
  options+=(-c "$protocol/system.ini" -c "$protocol/$1.ini" --output "$1" --json "${user_options[@]}")
  [[ -z $previous_stage ]] || options+=(--coordinates "$previous_stage.chk")
  previous_stage=$1
  echo "== $1"
}

# The next stage must not start from an unfinished one, so a stop ends the script.
finish() {
  local result
  result=$("${launcher[@]}" "$program" "$1" "${options[@]}")
  [[ ! $result =~ \"finished\":[[:space:]]*true ]] || return 0
  echo "The stage $previous_stage has stopped early. The same command resumes it."
  exit 0
}

minimize() {
  prepare "$1" "$fewest_minimization_steps"
  finish minimize
}

run() {
  prepare "$1"
  finish run
}
