"""Finds and loads the policy behind a path: a run folder, a snapshot or an exported file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from robot_rl.acting.policies.steering import improved
from robot_rl.core.errors import DataError
from robot_rl.core.protocols import Policy
from robot_rl.core.spec import Spec
from robot_rl.data import exported
from robot_rl.data.weights import Weights
from robot_rl.learning.settings import BaseSettings
from robot_rl.runs.base_policy.copies import find_base, find_trusted_base
from robot_rl.runs.base_policy.process import open_base
from robot_rl.runs.own_code import recognise_own_code
from robot_rl.runs.run_folder import RunFolder
from robot_rl.runs.sources import require_path
from robot_rl.settings.aliases import with_current_names
from robot_rl.settings.config import Config
from robot_rl.settings.refusals import validate

NOT_INHERITED = {"transport": "ros", "rviz": False, "min_success": None, "serve": {}}
"""What a policy does not bring from its training."""


@dataclass(frozen=True)
class FoundPolicy:
    """A policy's checked file, and the config that it was trained with."""

    path: Path
    spec: Spec
    config: dict[str, Any]

    @property
    def folders(self) -> tuple[Path, ...]:
        """Where its classifiers may be: in its own file, beside that, or in a snapshot's run."""
        return (self.path, *self.path.parents[:2])

    @property
    def base(self) -> BaseSettings:
        """A residual's base, which may have moved with it. The second folder is a snapshot's run."""
        base = self._stored_base
        return base.model_copy(update={"policy": base.policy and find_base(base.policy, *self.path.parents[:2])})

    def require_trusted_base(self) -> None:
        """Raise `ConfigError` if to run this policy is to run code that the user has not allowed."""
        if policy := self._stored_base.policy:
            find_trusted_base(policy, *self.path.parents[:2])

    @property
    def _stored_base(self) -> BaseSettings:
        return BaseSettings.model_validate(self.config.get("agent", {}).get("base", {}))


def find_policy(path: Path) -> FoundPolicy:
    """A run folder stands for its latest policy."""
    require_path(path)
    if path.is_dir():
        path = RunFolder(path).policy
        if not path.exists():
            raise DataError(f"{path.parent} holds no {path.name}. Name a run that has trained, or a policy file.")
    if exported.is_exported(path):
        header = exported.read(path)[0]
        spec, config = header.spec, header.config
    else:
        weights, context = Weights.read(path)
        spec, config = weights.spec, context.get("config") or _config_around(path)
    recognise_own_code(config, path)
    return FoundPolicy(path, spec, with_current_names(config))


def load_policy(path: Path, real_time: bool = False, cell: Config | None = None) -> Policy:
    """An exported file runs without torch; any other sets torch to one thread.

    In `real_time`, a step does not wait for a residual's base. That base is fitted to `cell`, or else to the cell of
    its training.
    """
    found = find_policy(path)
    found.require_trusted_base()
    if exported.is_exported(found.path):
        from robot_rl.acting.policies.onnx_policy import OnnxPolicy

        policy: Policy = OnnxPolicy(*exported.read(found.path))
    else:
        from robot_rl.learning.device import act_on_one_thread
        from robot_rl.learning.policy import TorchPolicy

        act_on_one_thread()
        policy = TorchPolicy(Weights.read(found.path)[0])
    if not (base := found.base).policy:
        return policy
    trained = validate(found.config)
    return improved(policy, open_base(base, cell or trained, real_time, trained.agent.steers), base.hard_part)


def _config_around(path: Path) -> dict[str, Any]:
    """The learner knows no config, so the policies that it keeps go by their run's."""
    run = RunFolder(path.parent.parent.parent)
    if not (config := run.stored_config()):
        raise DataError(f"{path} holds no config, and lies in no run's folder. robot-rl export packs it with one.")
    return dict(config)
