"""The logic behind the Snakemake rules. The Snakefile imports this and `spec`, so neither loads torch."""
