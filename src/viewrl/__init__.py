"""A reproducibility pipeline for visual reinforcement learning."""
