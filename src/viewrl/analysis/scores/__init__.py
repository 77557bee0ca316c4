"""From run folders to tidy tables of scores and curves."""
