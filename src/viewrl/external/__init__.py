"""Other people's score files, read into one tidy table."""
