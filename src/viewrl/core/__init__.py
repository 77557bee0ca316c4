"""What every other package builds on: errors, settings and the types of cards. Imports no torch."""
