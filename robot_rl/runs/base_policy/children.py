"""Starts a Python process that answers on a pipe, and ends with whoever owns it."""

import subprocess
import weakref
from collections.abc import Mapping, Sequence
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import Path

from robot_rl.core import signals

_STANDARD_ERROR = 2


def start_child(owner: object, command: Sequence[str], environment: Mapping[str, str]) -> Connection:
    """The descriptor of the pipe's far end is added to `command`."""
    pipe, far_end = Pipe()
    with far_end:
        process = subprocess.Popen(
            [*command, str(far_end.fileno())],
            env=environment,
            cwd=Path(__file__).parents[3],  # `-m` must find this package, not a namesake in the user's folder
            stdin=subprocess.DEVNULL,
            stdout=_STANDARD_ERROR,  # standard output is for the result alone
            pass_fds=[far_end.fileno()],
            start_new_session=True,  # Ctrl-C must not end it in the middle of an episode
            preexec_fn=signals.stop_with_parent,
        )
    weakref.finalize(owner, _end, process)
    return pipe


def _end(process: subprocess.Popen) -> None:
    process.kill()
    process.wait(10)
