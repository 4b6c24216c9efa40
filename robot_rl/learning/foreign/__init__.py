"""Runs in LeRobot's own environment, as a package named `foreign`. So it imports nothing else of robot_rl."""
