"""Opens RViz on a job's topics."""

import shutil
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress

from robot_rl.core import signals
from robot_rl.core.errors import ConfigError
from robot_rl.processes.job import Job
from robot_rl.settings.groups import CONFIG_FOLDER

_STOP_SECONDS = 3


def command(job: Job) -> list[str]:
    """The configuration's topics are relative, so they follow the namespace."""
    if not (program := shutil.which("rviz2")):
        raise ConfigError("rviz=true needs rviz2 on the PATH. Install ros-jazzy-rviz2, and source ROS's setup.bash.")
    options = ["-d", str(CONFIG_FOLDER / "cell.rviz"), "-f", job.config.robot.base_frame]
    return [program, *options, "--ros-args", "-r", f"__ns:={job.namespace}"]


class Rviz:
    """Closing its window leaves the job running."""

    def __init__(self, arguments: Sequence[str], environment: Mapping[str, str]) -> None:
        self._process = subprocess.Popen(
            arguments,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,  # standard output is for the result alone
            preexec_fn=signals.stop_with_parent,
        )

    def close(self) -> None:
        self._process.terminate()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_STOP_SECONDS)
        self._process.kill()
