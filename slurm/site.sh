# shellcheck shell=bash disable=SC2034
# The settings of your cluster, for every script in this folder. Edit this file, or put the lines that differ in a
# file of your own and name it in TESSERA_SITE.

account=
partition=         # Empty: the cluster's default.
time_limit=4:00:00 # Of one job, in any form that sbatch --time takes.
sbatch_options=()  # Any others, such as (--constraint=h100 --qos=long --mem=64G).

gpus_per_node=  # Empty: what sinfo shows for the partition. 0 runs on CPUs.
gpu_type=       # Such as h100, where the cluster wants one named.
cpus_per_rank=  # Empty: 2 with GPUs, else 1.
ranks_per_node= # Empty: one for each GPU, or as many as the CPUs hold.

srun_options=(--mpi=pmix)
stop_seconds=300 # A run is asked to stop with a checkpoint this long before the time limit.
max_requeues=200

program= # Empty: the tessera that was built or installed with these scripts, else the one on the PATH.

# Runs at the start of each job.
load_environment() {
  : # module load cuda openmpi nccl
}
