"""Measurements of speed. `python -m benchmarks` runs those of docs/performance.md."""
