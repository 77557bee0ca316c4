"""From experiment files to resolved runs, their claims and their cost. Imports no torch."""
