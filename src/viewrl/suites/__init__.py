"""One folder per suite of tasks, with its card and its simulator."""
