"""What to run: settings, runs, experiments and where their files lie. Imports neither torch nor a simulator."""
