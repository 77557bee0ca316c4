"""The HTML report and the printed summary."""
