"""From run folders to tables and figures. Imports neither torch nor a simulator."""
