rule inspect:
    """Write what needs a trained model into some runs' derived/ folders."""
    input:
        lambda wildcards: products.inspect_inputs(wildcards.runs),
    output:
        touch(plan.markers / "{runs}.inspected{leg}"),
    log:
        plan.logs / "inspect" / "{runs}.{leg}.log",
    priority: 1_000_000  # ahead of any training, so that a study's finished runs are whole at any point
    threads: 1
    resources:
        mem_mb=lambda wildcards: products.inspect_memory_mb(wildcards.runs),
        runtime=lambda wildcards: products.inspect_minutes(wildcards.runs),
    params:
        inspect=lambda wildcards: products.inspect_command(wildcards.runs),
    shell:
        "{params.inspect} 2>&1 | tee {log:q}"


rule tables:
    """Every planned run's score, the learning curves, the aggregates and the verdicts on the claims."""
    input:
        lambda wildcards: products.records(wildcards.experiment),
        products.code(
            "scores.tidy",
            "scores.csv_io",
            "scores.evidence",
            "stats.aggregates",
            "stats.verdicts",
            "stats.effects",
        ),
    output:
        TABLES,
    log:
        plan.logs / "tables" / "{experiment}.log",
    threads: 1
    resources:
        mem_mb=2000,
        runtime=products.minutes,
    params:
        analysis=analysis_command,
        stage="tables",
        content=lambda wildcards: products.digest(wildcards.experiment),
    shell:
        "{params.analysis} {params.stage} {wildcards.experiment:q} 2>&1 | tee {log:q}"


use rule tables as figure with:
    input:
        TABLES,
        lambda wildcards: products.output_inputs(wildcards.experiment, wildcards.kind),
    output:
        products.patterns("figure"),
    log:
        plan.logs / "figures" / "{experiment}-{kind}.log",
    wildcard_constraints:
        kind=products.kind_pattern("figure"),
    params:
        analysis=analysis_command,
        stage=lambda wildcards: wildcards.kind,


use rule tables as table with:
    input:
        TABLES,
        lambda wildcards: products.output_inputs(wildcards.experiment, wildcards.kind),
    output:
        products.patterns("table"),
    log:
        plan.logs / "tables" / "{experiment}" / "{kind}.log",
    wildcard_constraints:
        kind=products.kind_pattern("table"),
    params:
        analysis=analysis_command,
        stage=lambda wildcards: wildcards.kind,


rule report:
    """One page with everything."""
    input:
        lambda wildcards: products.report_inputs(),
    output:
        products.report,
    log:
        plan.logs / "report.log",
    threads: 1
    resources:
        mem_mb=2000,
        runtime=products.minutes,
    params:
        analysis=analysis_command,
    shell:
        "{params.analysis} report 2>&1 | tee {log:q}"
