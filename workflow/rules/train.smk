rule train:
    """Train one run, or one GPU's pack of runs. A job that stops at its time limit is submitted again."""
    output:
        touch(plan.markers / "{job}.leg{leg}"),
    log:
        plan.logs / "train" / "{job}.leg{leg}.log",
    priority: lambda wildcards: plan.priority(wildcards.job)
    threads: lambda wildcards: plan.threads(wildcards.job)
    resources:
        mem_mb=lambda wildcards, attempt: plan.memory_mb(wildcards.job, attempt),
        runtime=lambda wildcards: plan.minutes(wildcards.job),
    params:
        train=lambda wildcards, resources: plan.train_command(
            wildcards.job, resources.runtime
        ),
    shell:
        "{params.train} >{log:q} 2>&1"
