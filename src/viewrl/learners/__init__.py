"""One folder per reinforcement learning algorithm, with its card and its agent."""
