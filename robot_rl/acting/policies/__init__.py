"""Policies that run on the robot's side without torch."""
