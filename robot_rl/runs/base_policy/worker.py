"""The process in which a base policy runs: ours, any ONNX model, or a user's callable."""

import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from robot_rl.core.errors import ConfigError, RobotRLError
from robot_rl.core.plugins import describe_failure, find, is_reference
from robot_rl.core.spec import Spec
from robot_rl.core.state import Observation
from robot_rl.data import container, exported
from robot_rl.data.weights import Weights
from robot_rl.runs.base_policy.process import KIND

_MAX_CHUNK = 1000


def load(policy: str, spec: Spec) -> Callable[[Observation], Any]:
    if is_reference(policy):
        if not callable(function := find(policy, "base policy")):
            raise ConfigError(f"The base policy {policy} does not exist, or cannot be called.")
        return function
    if exported.is_exported(Path(policy)):
        from robot_rl.acting.policies.onnx_policy import ForeignModel

        return ForeignModel(Path(policy), spec)
    from robot_rl.learning.policy import TorchPolicy

    return TorchPolicy(Weights.read(Path(policy))[0]).plan


def as_chunk(answer: Any, size: int) -> NDArray[np.float32]:
    """(H, A), of one action or a chunk, with or without a batch of one around it."""
    actions = np.asarray(answer, np.float32)
    actions = actions[0] if actions.ndim == 3 and len(actions) == 1 else actions
    if actions.ndim not in (1, 2) or actions.shape[-1] != size or not 0 < actions.size <= _MAX_CHUNK * size:
        raise ValueError(f"its answer has the shape {actions.shape}, not ({size},) or (1 to {_MAX_CHUNK}, {size})")
    if not np.isfinite(actions).all():
        raise ValueError("its answer holds NaN or infinity")
    return actions.reshape(-1, size).clip(-1, 1)


def serve(pipe: Connection) -> None:
    """It waits without a limit: the pipe closes when its owner ends."""
    header = container.unpack(pipe.recv_bytes(), KIND).header
    spec = Spec.model_validate(header["spec"])
    try:
        policy = load(header["policy"], spec)
        while request := _receive(pipe):
            if request.header["first"] and hasattr(policy, "reset"):
                policy.reset()
            started = time.monotonic()
            observation = {name: array.copy() for name, array in request.arrays.items()}
            actions = as_chunk(policy(observation), spec.action_size)
            pipe.send_bytes(container.pack(KIND, {"seconds": time.monotonic() - started}, {"actions": actions})[1])
    except Exception as error:  # the user's code may raise anything
        ours = isinstance(error, RobotRLError)
        text = str(error) if ours else f"The base policy {header['policy']} failed: {describe_failure(error)}."
        pipe.send_bytes(container.pack(KIND, {"error": text}, {})[1])
        while _receive(pipe):  # to close with a request unread would lose the message
            pass


def _receive(pipe: Connection) -> container.Container | None:
    try:
        return container.unpack(pipe.recv_bytes(), KIND)
    except EOFError:
        return None


if __name__ == "__main__":
    os.nice(5)  # after the robot's nodes, and before the learner
    with suppress(EOFError, ConnectionError):
        serve(Connection(int(sys.argv[1])))
