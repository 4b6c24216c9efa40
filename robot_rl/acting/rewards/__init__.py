"""Sources of success and reward."""
