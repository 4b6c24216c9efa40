"""The body of the launch files. `ros2 launch` may run it in a Python that has none of our dependencies."""

from collections.abc import Sequence
from typing import Any

from robot_rl.core.signals import LAUNCHED

_SAVE_SECONDS = "60"  # longer than the supervisor gives its nodes


def arguments_for(command: str, launch_arguments: Sequence[str]) -> list[str]:
    """The arguments of `robot-rl` for the `key:=value` pairs given to `ros2 launch`."""
    return [command, *(argument.replace(":=", "=", 1) for argument in launch_arguments)]


def describe(command: str) -> Any:
    """A `LaunchDescription` that runs `robot-rl <command>` as one process, and fails if it fails."""
    from launch import LaunchDescription
    from launch.actions import ExecuteProcess, OpaqueFunction
    from launch_ros.substitutions import ExecutableInPackage

    def raise_on_failure(event: Any, context: Any) -> None:
        # Left alone, `ros2 launch` exits 0 whatever became of its processes.
        if event.returncode != 0:
            raise RuntimeError(f"robot-rl {command} failed with status {event.returncode}")

    def start(context: Any) -> list[Any]:
        process = ExecuteProcess(
            cmd=[ExecutableInPackage("robot-rl", "robot_rl"), *arguments_for(command, context.argv)],
            additional_env={LAUNCHED: "1"},
            output="screen",
            output_format="{line}",
            sigterm_timeout=_SAVE_SECONDS,
            on_exit=raise_on_failure,
        )
        return [process]

    return LaunchDescription([OpaqueFunction(function=start)])
