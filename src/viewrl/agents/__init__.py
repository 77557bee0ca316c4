"""Algorithms. Each is a learner (PPO, SAC) plus a representation (plain, MFSC, VCD)."""
