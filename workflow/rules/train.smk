checkpoint train:
    """Train one run, or one GPU's pack of runs, to the end or to the time limit."""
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
        "{params.train} 2>&1 | tee -pa {log:q}"


rule trained:
    """Under a time limit: wait for as many legs as the job takes."""
    input:
        last_leg,
    output:
        touch(plan.markers / "{job}.from{leg}"),
    localrule: True
