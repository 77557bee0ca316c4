# snakemake --profile workflow/profiles/slurm --config scale=paper experiments=all
# Fill in the marked lines; `sinfo -o '%P %G %l'` lists the partitions, their GPUs and their time limits.
default-resources:
  slurm_partition: cpu  # FILL IN: where tables and figures are made
  # slurm_account: my-lab  # FILL IN, if the cluster wants an account
set-resources:
  train: &gpu
    slurm_partition: gpu  # FILL IN: where runs train
    gpu: 1
    # gpu_model: a100  # FILL IN, if the partition has several types
  inspect: *gpu  # videos and robustness render too

executor: slurm
jobs: 200  # queued or running at once
cores: 1024  # so that a job's cores are not capped at the login node's
use-singularity: true
retries: 3  # for failures only; a job that stops before its time limit has succeeded
latency-wait: 60
slurm-requeue: true
slurm-status-command: squeue  # works with and without accounting
