"""The frozen policy that a residual corrects: its copy in a run, and the process in which it runs."""
