"""Simulators and the protocol around them. NumPy only."""
