"""The process in which a base policy is asked. It passes on what `BaseProcess` sends."""

import os
import sys
import time
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection

from numpy.typing import NDArray

from robot_rl.core.errors import BasePolicyError, RobotRLError
from robot_rl.core.extras import explain_import
from robot_rl.core.moments import Moment
from robot_rl.core.plugins import describe_failure
from robot_rl.data import container
from robot_rl.data.embodiment import MismatchError
from robot_rl.learning.settings import BaseSettings
from robot_rl.runs.base_policy.adapter import Adapter
from robot_rl.runs.base_policy.process import KIND
from robot_rl.settings.config import Config


def serve(pipe: Connection) -> None:
    """It waits without a limit: the pipe closes when its owner ends. The first request has the settings."""
    adapter, policy = None, ""
    header: dict[str, object]
    while True:
        request, arrays = container.unpack(pipe.recv_bytes(), KIND), {}
        try:
            if adapter is None:
                base = BaseSettings.model_validate(request.header["base"])
                policy = str(base.policy)
                steer = partial(_ask_for_noise, pipe) if request.header["steers"] else None
                adapter = Adapter(base, Config.model_validate(request.header["config"]), steer)
            started, moments = time.monotonic(), _moments(request)
            arrays["actions"] = adapter.answer(moments, request.header["first"]) if moments else adapter.try_out()
            header = {"seconds": time.monotonic() - started, "history": adapter.history, "absolute": adapter.absolute}
        except Exception as error:  # the user's code may raise anything
            header = {"error": _explain(error, policy)}
        pipe.send_bytes(container.pack(KIND, header, arrays)[1])


def _ask_for_noise(pipe: Connection, features: NDArray, drawn: NDArray) -> NDArray:
    pipe.send_bytes(container.pack(KIND, {}, {"features": features, "noise": drawn})[1])
    return container.unpack(pipe.recv_bytes(), KIND).arrays["noise"]


def _moments(request: container.Container) -> list[Moment]:
    moments: list[Moment] = [{} for _ in range(request.header.get("moments", 0))]
    for key, array in request.arrays.items():
        step, _, name = key.partition(" ")
        moments[int(step)][name] = array.copy()
    return moments


def _explain(error: Exception, policy: str) -> str:
    if isinstance(error, BasePolicyError | MismatchError):
        return f"The base policy {policy} failed: {error}."
    if isinstance(error, RobotRLError):
        return str(error)
    return explain_import(error) or f"The base policy {policy} failed: {describe_failure(error)}."


if __name__ == "__main__":
    os.nice(5)  # after the robot's nodes, and before the learner
    with suppress(EOFError, ConnectionError):
        serve(Connection(int(sys.argv[1])))
