# shellcheck shell=bash
# What `submit` and the batch scripts share. Site settings are in site.sh.

set -eo pipefail

TESSERA_SLURM=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd -P)

fail() {
  printf 'tessera: %s\n' "$*" >&2
  exit 2
}

# shellcheck source=slurm/site.sh
source "$TESSERA_SLURM/site.sh"
if [[ -n ${TESSERA_SITE:-} ]]; then
  [[ -f $TESSERA_SITE ]] || fail "TESSERA_SITE is $TESSERA_SITE, which is not a file"
  TESSERA_SITE=$(realpath -- "$TESSERA_SITE")
  # shellcheck source=/dev/null
  source "$TESSERA_SITE"
fi
for setting in gpus_per_node cpus_per_rank ranks_per_node stop_seconds max_requeues; do
  [[ ${!setting} =~ ^(0|[1-9][0-9]{0,5})?$ ]] || fail "the site's $setting is '${!setting}', which is not a whole number"
done

# Prepares a batch script's shell, and sets $program.
begin_job() {
  local candidate
  load_environment
  for candidate in "$TESSERA_SLURM"/../{build,../..}/bin/tessera; do
    [[ -n $program || ! -x $candidate ]] || program=$candidate
  done
  program=$(type -P "${program:-tessera}") || fail "cannot find the program: build it, or set 'program' in site.sh"
  export OMP_NUM_THREADS=${SLURM_CPUS_PER_TASK:-1}
  # srun does not inherit --cpus-per-task from sbatch.
  srun_options+=(--cpus-per-task="$OMP_NUM_THREADS" --kill-on-bad-exit=1)
}

# launch [COMMAND] OPTION... runs tessera on every rank of the job. The command defaults to `run`.
launch() {
  [[ ${1:--} != -* ]] || set -- run "$@"
  srun "${srun_options[@]}" "$program" "$@"
}

# read_windows FILE sets the array $windows to the file's lines, without comments and blank lines.
read_windows() {
  [[ -f $1 ]] || fail "the first argument must be a file of windows, and there is no '$1'"
  mapfile -t windows < <(sed '1s/^\xef\xbb\xbf//; s/#.*//; s/\r//g; /^[[:space:]]*$/d' -- "$1")
  ((${#windows[@]} > 0)) || fail "$1 lists no windows"
}

# study strong|weak OPTION... runs a scaling study inside the job.
study() {
  "$TESSERA_SLURM/../scripts/scaling" "$1" --launcher "srun ${srun_options[*]@Q}" --program "$program" "${@:2}"
}
