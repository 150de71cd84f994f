#!/usr/bin/env bash
# An array with a task for each line of a file, each of which runs as `until-finished` does:
#
#   slurm/submit umbrella windows.txt -c run.ini --client "pull distance protein 'resname LIG' k=1000 target={1}"
#
# {1} to {9} stand for the words of the task's line, and {task} for its number, from one. The output is window-{task}
# and the seed {task}, unless the arguments give others.
#SBATCH --job-name=tessera-umbrella
#SBATCH --output=%x-%A_%a.out
#SBATCH --ntasks=1
#SBATCH --signal=USR1@300
#SBATCH --requeue
#SBATCH --open-mode=append

# Slurm runs a copy of this file, but remembers where the original is.
# shellcheck source=slurm/common.sh
source "${TESSERA_SLURM:-$(dirname "$(squeue -h -j "$SLURM_JOB_ID" -o %o | head -n 1)")}/common.sh"

read_windows "${1:-}"
task=${SLURM_ARRAY_TASK_ID:-0}
((task >= 1 && task <= ${#windows[@]})) || fail "$1 has ${#windows[@]} windows; submit with --array=1-${#windows[@]}"
read -ra words <<<"${windows[task - 1]}"
shift
[[ ${1:-} != run ]] || shift
[[ $* == *\{[1-9]\}* ]] || fail "no argument has {1}, so all windows would be alike"

arguments=()
for rest in --output 'window-{task}' --seed '{task}' "$@"; do
  argument=''
  while [[ $rest =~ \{([1-9]|task)\} ]]; do
    place=${BASH_REMATCH[0]} key=${BASH_REMATCH[1]} word=$task
    [[ $key == task ]] || word=${words[key - 1]:-}
    [[ -n $word ]] || fail "window $task has no word for $place"
    argument+=${rest%%"$place"*}$word
    rest=${rest#*"$place"}
  done
  arguments+=("$argument$rest")
done
export TESSERA_SLURM
exec bash "$TESSERA_SLURM/until-finished.sbatch" "${arguments[@]}"
