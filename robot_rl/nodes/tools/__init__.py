"""The commands that check or teach a running cell."""
