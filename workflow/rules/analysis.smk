rule tables:
    """Every planned run's score, and the learning curves of those that are done."""
    input:
        lambda wildcards: plan.training(wildcards.experiment),
        lambda wildcards: plan.results(wildcards.experiment),
        plan.code("tables", "csv_io"),
    output:
        plan.table("scores"),
        plan.table("curves"),
    log:
        plan.logs / "tables" / "{experiment}.log",
    threads: 1
    resources:
        mem_mb=2000,
        runtime=plan.analysis_minutes,
    params:
        analysis=analysis_command,
        stage="tables",
        runs=lambda wildcards: plan.digest(wildcards.experiment),
    shell:
        "{params.analysis} {params.stage} {wildcards.experiment:q} 2>&1 | tee {log:q}"


use rule tables as aggregates with:
    input:
        plan.table("scores"),
        plan.code("aggregates"),
    output:
        plan.table("aggregates"),
    log:
        plan.logs / "aggregates" / "{experiment}.log",
    params:
        analysis=analysis_command,
        stage="aggregates",


use rule tables as curves with:
    input:
        plan.table("scores"),
        plan.table("curves"),
        plan.code("curves", "style"),
    output:
        plan.figure("curves"),
    log:
        plan.logs / "curves" / "{experiment}.log",
    params:
        analysis=analysis_command,
        stage="curves",


use rule tables as intervals with:
    input:
        plan.table("scores"),
        plan.table("aggregates"),
        plan.code("intervals", "style"),
    output:
        plan.figure("intervals"),
    log:
        plan.logs / "intervals" / "{experiment}.log",
    params:
        analysis=analysis_command,
        stage="intervals",
