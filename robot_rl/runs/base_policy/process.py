"""Runs a residual's base policy in a process of its own. `worker` is the other end."""

import os
import subprocess
import sys
import time
import weakref
from contextlib import suppress
from multiprocessing import Pipe
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from robot_rl.acting.policies.residual import BasePlayer
from robot_rl.core import signals
from robot_rl.core.errors import RobotRLError
from robot_rl.core.signals import Quit
from robot_rl.core.spec import Spec
from robot_rl.core.state import Observation
from robot_rl.data import container
from robot_rl.learning.settings import BaseSettings

KIND = "base"
_LOADING_SECONDS, _POLL_SECONDS = 900.0, 0.2
_STANDARD_ERROR = 2


class BaseProcess:
    """An `AsyncPolicy`. It has answered once by the time it is made, and its process ends with it."""

    def __init__(self, policy: str, spec: Spec) -> None:
        self._policy, self.latency = policy, 0.0
        self._pipe, far_end = Pipe()
        with far_end:
            process = subprocess.Popen(
                [sys.executable, "-m", "robot_rl.runs.base_policy.worker", str(far_end.fileno())],
                env={**os.environ, "PYTHONPATH": os.pathsep.join(filter(os.path.isabs, sys.path))},
                cwd=Path(__file__).parents[3],  # `-m` must find this package, not a namesake in the user's folder
                stdin=subprocess.DEVNULL,
                stdout=_STANDARD_ERROR,  # standard output is for the result alone
                pass_fds=[far_end.fileno()],
                start_new_session=True,  # Ctrl-C must not end it in the middle of an episode
                preexec_fn=signals.stop_with_parent,
            )
        weakref.finalize(self, _end, process)
        self._send({"policy": policy, "spec": spec.model_dump(mode="json")}, {})
        self.ask(spec.blank_observation(), first=True)
        deadline = time.monotonic() + _LOADING_SECONDS
        while self.answer(_POLL_SECONDS) is None:
            if signals.stop_requested():
                raise Quit
            if time.monotonic() > deadline:
                raise RobotRLError(f"The base policy {policy} did not load within {_LOADING_SECONDS:.0f} s.")

    def ask(self, observation: Observation, first: bool) -> None:
        self._send({"first": first}, observation)

    def answer(self, seconds: float) -> NDArray[np.float32] | None:
        try:
            if not self._pipe.poll(seconds):
                return None
            content = container.unpack(self._pipe.recv_bytes(), KIND)
        except (EOFError, ConnectionError):
            raise RobotRLError(f"The process of the base policy {self._policy} has ended.") from None
        if "error" in content.header:
            raise RobotRLError(content.header["error"])
        self.latency = content.header["seconds"]
        return content.arrays["actions"]

    def _send(self, header: dict[str, object], arrays: Observation) -> None:
        with suppress(ConnectionError):  # `answer` says why
            self._pipe.send_bytes(container.pack(KIND, header, arrays)[1])


def open_base(settings: BaseSettings, spec: Spec, real_time: bool) -> BasePlayer:
    """Raises `RobotRLError` if the policy cannot be loaded, or cannot answer an observation of zeros."""
    assert settings.policy
    return BasePlayer(BaseProcess(settings.policy, spec), spec, settings.chunk, settings.timeout, real_time)


def _end(process: subprocess.Popen) -> None:
    process.kill()
    process.wait(10)
