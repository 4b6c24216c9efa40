"""Runs a residual's base policy in a process of its own. `worker` is the other end."""

import os
import sys
import time
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from robot_rl.acting.policies.base_player import BasePlayer, Steer
from robot_rl.core import signals
from robot_rl.core.errors import BasePolicyError
from robot_rl.core.moments import Moment
from robot_rl.core.signals import Quit
from robot_rl.data import container
from robot_rl.learning.settings import BaseSettings
from robot_rl.runs.base_policy.children import start_child
from robot_rl.settings.config import Config

KIND = "base"
_LOADING_SECONDS, _POLL_SECONDS = 900.0, 0.2


class BaseProcess:
    """An `AsyncPolicy`. It has answered once by the time it is made, and its process ends with it."""

    def __init__(self, base: BaseSettings, config: Config, steers: bool) -> None:
        self._policy, self.latency, self.history, self.absolute = base.policy, 0.0, 1, False
        self.steering: tuple[int, int] | None = None
        environment = {**os.environ, "PYTHONPATH": os.pathsep.join(filter(os.path.isabs, sys.path))}
        self._pipe = start_child(self, [sys.executable, "-m", "robot_rl.runs.base_policy.worker"], environment)
        self._send(
            {"base": base.model_dump(mode="json"), "config": config.model_dump(mode="json"), "steers": steers}, {}
        )
        deadline = time.monotonic() + _LOADING_SECONDS
        while self.answer(_POLL_SECONDS, None) is None:
            if signals.stop_requested():
                raise Quit
            if time.monotonic() > deadline:
                raise BasePolicyError(f"The base policy {base.policy} did not load within {_LOADING_SECONDS:.0f} s.")

    def ask(self, moments: Sequence[Moment], first: bool) -> None:
        arrays = {f"{step} {name}": array for step, moment in enumerate(moments) for name, array in moment.items()}
        self._send({"first": first, "moments": len(moments)}, arrays)

    def answer(self, seconds: float, steer: Steer | None) -> NDArray[np.float32] | None:
        deadline = time.monotonic() + seconds
        while content := self._receive(max(0.0, deadline - time.monotonic())):
            if "actions" in content.arrays:
                header = content.header
                self.latency, self.history, self.absolute = header["seconds"], header["history"], header["absolute"]
                return content.arrays["actions"]
            features, noise = content.arrays["features"], content.arrays["noise"]
            self.steering = (len(features), len(noise))
            self._send({}, {"noise": steer(features, noise) if steer else noise})
        return None

    def _receive(self, seconds: float) -> container.Container | None:
        try:
            if not self._pipe.poll(seconds):
                return None
            content = container.unpack(self._pipe.recv_bytes(), KIND)
        except (EOFError, ConnectionError):
            raise BasePolicyError(f"The process of the base policy {self._policy} has ended.") from None
        if "error" in content.header:
            raise BasePolicyError(content.header["error"])
        return content

    def _send(self, header: dict[str, object], arrays: dict[str, NDArray]) -> None:
        with suppress(ConnectionError):  # `answer` says why
            self._pipe.send_bytes(container.pack(KIND, header, arrays)[1])


def open_base(base: BaseSettings, config: Config, real_time: bool, steers: bool = False) -> BasePlayer:
    """For `config`'s cell. Raises `RobotRLError` if the policy cannot be loaded, or does not fit."""
    return BasePlayer(BaseProcess(base, config, steers), config.spec, base.chunk, base.timeout, real_time)
