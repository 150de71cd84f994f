# shellcheck shell=bash
# What the set-up scripts share: messages, and configuring and building in $build.

set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../../.." && pwd -P)
build=$(realpath --canonicalize-missing "${TESSERA_BUILD:-$root/build}")
cores=$(env -u OMP_NUM_THREADS nproc)
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$cores}

say() { printf '==> %s\n' "$*" >&2; }
have() { type -P "$1" >/dev/null; }

fail() {
  printf '%s: %s\n' "${0##*/}" "$*" >&2
  exit 2
}

# usage_and_exit ARGUMENT prints the comment at the top of the running script. It succeeds only for --help.
usage_and_exit() {
  sed -n '2,/^$/ s/^# \?//p' "$0"
  [[ $1 == --help ]] && exit 0 || exit 2
}

# As a CMake list, such as 80;90. Empty without a GPU.
local_gpu_architectures() {
  { nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null || true; } |
    sed -n 's/^\([0-9]\+\)\.\([0-9]\)$/\1\2/p' | sort -u | paste -sd';'
}

# shellcheck source=scripts/lib/build/packages.sh
source "$root/scripts/lib/build/packages.sh"

# configure [CMAKE_OPTION...] sets up $build. A new folder on a workstation is for its own GPU. Without a GPU, or on a
# Slurm cluster, whose nodes may have others, it is for all common ones. An existing folder keeps its settings.
# shellcheck disable=SC2120 # The options are optional.
configure() {
  local options=() architectures=${CUDAARCHS:-}
  if [[ -z $architectures ]] && ! have sbatch; then architectures=$(local_gpu_architectures); fi
  if [[ ! -f $build/CMakeCache.txt ]] && have ninja; then options=(-G Ninja); fi
  say "Configuring $build"
  env -u CUDAARCHS ${architectures:+"CUDAARCHS=$architectures"} \
    cmake -S "$root" -B "$build" --log-level=WARNING -DPython3_EXECUTABLE="$python" "${options[@]}" "$@" >&2
}

# compile TARGET
compile() {
  cmake --build "$build" --target "$1" >&2
}
