"""The one training loop, with its evaluation, logs and checkpoints."""
