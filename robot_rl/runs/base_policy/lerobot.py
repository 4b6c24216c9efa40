"""A LeRobot checkpoint as a base policy. LeRobot pins its own torch and Python, so it runs in a process of its own."""

import importlib.util
import os
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from robot_rl.core.errors import BasePolicyError, ConfigError
from robot_rl.runs.base_policy.children import start_child

PYTHON_VARIABLE = "ROBOT_RL_LEROBOT_PYTHON"
_HOST = Path(__file__).parents[2] / "learning" / "foreign" / "lerobot_host.py"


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


class LeRobotPolicy:
    """It waits for an answer without a limit, since the actor has one."""

    def __init__(self, folder: Path, prompt: str) -> None:
        if not (python := find_python()):
            raise ConfigError(
                f"{folder} needs LeRobot. Run make lerobot, or set {PYTHON_VARIABLE} to the Python that trained it."
            )
        # Our search path would put this environment's packages before that one's.
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        environment.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        self._prompt, self._pipe = prompt, start_child(self, [python, str(_HOST), str(folder)], environment)

    def infer(self, history: Sequence[dict[str, NDArray]], first: bool) -> NDArray:
        """(H, D), for the last observations, oldest first."""
        arrays = {name: np.stack([each[name] for each in history]) for name in history[0]}
        try:
            self._pipe.send_bytes(self._prompt.encode())
            self._pipe.send_bytes(safetensors.numpy.save(arrays | {"first": np.array([first])}))
            reply = safetensors.numpy.load(self._pipe.recv_bytes())
        except (EOFError, ConnectionError):
            raise BasePolicyError("LeRobot's process has ended") from None
        if "error" in reply:
            raise BasePolicyError(f"LeRobot said: {' '.join(reply['error'].tobytes().decode().split())}")
        return reply["actions"]
