"""Asks any kind of base policy in its own terms, and checks its answers."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from robot_rl.acting.policies.base_player import Steer
from robot_rl.control.joint_units import ALL_SMALL
from robot_rl.core.errors import BasePolicyError, ConfigError
from robot_rl.core.frames import to_jpeg
from robot_rl.core.moments import Moment, moment_of
from robot_rl.core.plugins import find, is_reference
from robot_rl.core.pose import Pose
from robot_rl.core.spec import STATE, Spec
from robot_rl.data import exported
from robot_rl.data.embodiment import Embodiment
from robot_rl.data.weights import Weights
from robot_rl.learning.settings import BaseSettings
from robot_rl.runs.base_policy.checkpoint import Checkpoint
from robot_rl.runs.base_policy.lerobot import LeRobotPolicy, SteeredFlow
from robot_rl.runs.base_policy.matching import match_checkpoint, match_settings, require_near_workspace
from robot_rl.settings.config import Config

_MAX_CHUNK = 1000
# In m beyond the workspace. A policy may well head for its home at the end, which the limits then prevent.
_FIRST_MARGIN, _LATER_MARGIN = 0.25, 1.0


class Backend(Protocol):
    def infer(self, history: Sequence[dict[str, NDArray]], first: bool) -> Any:
        """One action or a chunk, for its last inputs, oldest first. `first` marks an episode's first request."""


class Adapter:
    """Raises `RobotRLError` for what does not fit, and whatever a user's own function raises."""

    def __init__(self, base: BaseSettings, config: Config, steer: Steer | None = None) -> None:
        """With `steer` the base must be a flow, and is run from the noise that this chooses."""
        assert base.policy
        self._config, self.history = config, 1
        self._backend: Backend
        if Path(base.policy).is_dir():
            checkpoint = Checkpoint.read(Path(base.policy))
            self._terms, self.history = match_checkpoint(base, config, checkpoint), checkpoint.history
            task = base.prompt or config.task.name
            self._backend = SteeredFlow(checkpoint, task, steer) if steer else LeRobotPolicy(checkpoint, task)
        elif steer:
            raise ConfigError("agent=dsrl needs a LeRobot checkpoint's folder, since it chooses that policy's noise.")
        else:
            self._terms, self._backend = match_settings(base, config), _open(base, config.spec)
        if config.camera.used_sources and not config.camera.keep_video and self._terms.needs_frames:
            raise ConfigError("The base policy sees whole frames, which only camera.keep_video=true brings.")
        self.absolute = self._terms.actions != "own"
        """Whether its answers are targets, as `Embodiment.targets` gives them."""
        self.try_out()  # the first answer is slow, and would pass for its latency

    def answer(self, moments: Sequence[Moment], first: bool) -> NDArray[np.float32]:
        """(H, A) of our actions, or (H, 8) of targets."""
        return self._checked(self._ask(moments, first), _LATER_MARGIN)

    def try_out(self) -> NDArray[np.float32]:
        """Its answer at the task's start, with black pictures."""
        terms = self._terms
        actions = self._ask([_blank_start(self._config, terms)] * self.history, first=True)
        in_degrees = terms.actions == "joints" and terms.joint_unit != "rad"
        if in_degrees and np.abs(actions[:, : terms.size_of("joints")]).max() < ALL_SMALL:
            raise BasePolicyError(f"its joints stay within ±{ALL_SMALL}, so agent.base.joint_unit seems to be rad")
        return self._checked(actions, _FIRST_MARGIN)

    def _ask(self, moments: Sequence[Moment], first: bool) -> NDArray[np.float32]:
        answer = self._backend.infer([self._terms.inputs(moment) for moment in moments], first)
        return _as_chunk(answer, self._terms.action_size)

    def _checked(self, actions: NDArray[np.float32], margin: float) -> NDArray[np.float32]:
        if self.absolute:
            targets = self._terms.targets(actions)
            for target in targets:
                require_near_workspace(Pose.of(target[:3]), self._config, margin, "it sends the tool to")
            return targets.astype(np.float32)
        if (largest := np.abs(actions).max()) > ALL_SMALL:
            raise BasePolicyError(
                f"it answers {largest:g}, and our actions run from -1 to 1. "
                "If those are joints or a pose, say so with agent.base.actions"
            )
        return actions.clip(-1, 1)


class _Function:
    def __init__(self, function: Callable[[dict[str, Any]], Any], prompt: str | None = None) -> None:
        self._function, self._text = function, {"prompt": prompt} if prompt else {}

    def infer(self, history: Sequence[dict[str, Any]], first: bool) -> Any:
        if first and hasattr(self._function, "reset"):
            self._function.reset()
        return self._function(history[-1] | self._text)


def _open(base: BaseSettings, spec: Spec) -> Backend:
    policy = str(base.policy)
    if base.is_server:
        from robot_rl.runs.base_policy.openpi import OpenpiServer

        return OpenpiServer(policy, base.prompt, base.timeout)
    if is_reference(policy):
        if not callable(function := find(policy, "base policy")):
            raise ConfigError(f"The base policy {policy} does not exist, or cannot be called.")
        return _Function(function, base.prompt)
    if base.inputs:
        raise ConfigError(f"The file {policy} takes our observation as it is. Leave agent.base.inputs out.")
    if exported.is_exported(Path(policy)):
        from robot_rl.acting.policies.onnx_policy import ForeignModel

        return _Function(ForeignModel(Path(policy), spec))
    from robot_rl.learning.policy import TorchPolicy

    return _Function(TorchPolicy(Weights.read(Path(policy))[0]).plan)


def _blank_start(config: Config, terms: Embodiment) -> Moment:
    observation = terms.spec.blank_observation()
    if not terms.spec.arms:
        return moment_of(observation, {})
    if terms.actions != "own" and (opening := terms.spec.layout[0][1].opening) is not None:
        observation[STATE][opening] = 1.0
    sources = config.camera.used_sources
    frames = {name: to_jpeg(np.zeros((each.height, each.width, 3), np.uint8)) for name, each in sources.items()}
    return moment_of(observation, {"pose": config.task.start.as_list(), "full_frames": frames})


def _as_chunk(answer: Any, size: int) -> NDArray[np.float32]:
    """(H, A), of one action or a chunk, with or without a batch of one around it."""
    actions = np.asarray(answer, np.float32)
    actions = actions[0] if actions.ndim == 3 and len(actions) == 1 else actions
    if actions.ndim not in (1, 2) or actions.shape[-1] != size or not 0 < actions.size <= _MAX_CHUNK * size:
        raise BasePolicyError(f"its answer has the shape {actions.shape}, not ({size},) or (1 to {_MAX_CHUNK}, {size})")
    if not np.isfinite(actions).all():
        raise BasePolicyError("its answer holds NaN or infinity")
    return actions.reshape(-1, size)
