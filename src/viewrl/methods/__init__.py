"""One folder per representation learning method, with its card and its model."""
