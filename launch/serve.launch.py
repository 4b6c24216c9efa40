"""Runs `robot-rl serve`, and passes on every key:=value."""

from launch import LaunchDescription

from robot_rl.cli.launch import describe


def generate_launch_description() -> LaunchDescription:
    return describe("serve")
