"""A run as a value, and its folder: reading, writing, locking and status. Imports no torch."""
