"""Aggregates, effect sizes and verdicts."""
