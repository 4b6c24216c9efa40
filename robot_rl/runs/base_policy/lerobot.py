"""A LeRobot checkpoint as a base policy. LeRobot pins its own torch and Python, so it runs in a process of its own."""

import importlib.util
import json
import os
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from robot_rl.acting.policies.base_player import Steer
from robot_rl.core.errors import BasePolicyError, ConfigError
from robot_rl.runs.base_policy.checkpoint import Checkpoint
from robot_rl.runs.base_policy.children import start_child

PYTHON_VARIABLE = "ROBOT_RL_LEROBOT_PYTHON"
_SERVE = Path(__file__).parents[2] / "learning" / "foreign" / "serve.py"
_CALL_SECONDS = 3600.0  # an update of a large model on a CPU; an actor has a limit of its own


def find_python() -> str | None:
    """One that has LeRobot: that in `PYTHON_VARIABLE`, our own, that of `make lerobot`, or that of `lerobot-train`."""
    if given := os.environ.get(PYTHON_VARIABLE):
        if not (found := shutil.which(os.path.expanduser(given))):
            raise ConfigError(f"{PYTHON_VARIABLE} is {given}, which is no program.")
        return os.path.abspath(found)
    if importlib.util.find_spec("lerobot"):
        return sys.executable
    beside = Path(sys.prefix).with_name(".venv-lerobot") / "bin"
    script = shutil.which("lerobot-train", path=os.pathsep.join([str(beside), *os.get_exec_path()]))
    return shutil.which("python", path=Path(script).resolve().parent) if script else None


def stacked(histories: Sequence[Sequence[dict[str, NDArray]]]) -> dict[str, NDArray]:
    """B runs of n inputs as arrays of (B, n, ...)."""
    return {name: np.array([[each[name] for each in run] for run in histories]) for name in histories[0][0]}


class LeRobotProcess:
    """An object of a class in `learning/foreign`, which `kind` names as `module:Class`."""

    def __init__(self, kind: str, folder: Path, task: str, seed: int = 0) -> None:
        if not (python := find_python()):
            raise ConfigError(
                f"{folder} needs LeRobot. Run make lerobot, or set {PYTHON_VARIABLE} to the Python that trained it."
            )
        # Our search path would put this environment's packages before that one's.
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        environment.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        self._pipe = start_child(self, [python, str(_SERVE)], environment)
        self.call(kind, {}, folder=str(folder), task=task, seed=seed)

    def call(self, method: str, arrays: dict[str, NDArray], **arguments: object) -> dict[str, NDArray]:
        """Raises `BasePolicyError` if it fails."""
        try:
            self._pipe.send_bytes(json.dumps({"method": method, "arguments": arguments}).encode())
            self._pipe.send_bytes(safetensors.numpy.save(arrays))
            if not self._pipe.poll(_CALL_SECONDS):
                raise BasePolicyError(f"LeRobot gave no answer within {_CALL_SECONDS:.0f} s")
            reply = safetensors.numpy.load(self._pipe.recv_bytes())
        except (EOFError, ConnectionError):
            raise BasePolicyError("LeRobot's process has ended") from None
        if "error" in reply:
            raise BasePolicyError(f"LeRobot said: {' '.join(reply['error'].tobytes().decode().split())}")
        return reply


class LeRobotPolicy:
    def __init__(self, checkpoint: Checkpoint, task: str) -> None:
        self._process = LeRobotProcess("host:Host", checkpoint.folder, task)

    def infer(self, history: Sequence[dict[str, NDArray]], first: bool) -> NDArray:
        return self._process.call("act", stacked([history]), first=first)["actions"][0]


class SteeredFlow:
    def __init__(self, checkpoint: Checkpoint, task: str, steer: Steer) -> None:
        checkpoint.require_flow("agent=dsrl")
        self._process, self._steer = LeRobotProcess("steering:Steered", checkpoint.folder, task), steer

    def infer(self, history: Sequence[dict[str, NDArray]], first: bool) -> NDArray:
        seen = self._process.call("see", stacked([history]))
        return self._process.call("denoise", {"noise": self._steer(seen["features"], seen["noise"])})["actions"][0]
