"""One attempt at a task, from a reset to its end."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from robot_rl.core.errors import DataError
from robot_rl.core.settings import Settings, SparseSettings
from robot_rl.core.spec import STATE, Spec

Ending = Literal["success", "failure", "timeout", "paused", "interrupted", "unknown"]
Purpose = Literal["demo", "training", "trial"]
SENSOR = "sensor"
"""The extra (T + 1,) of what the `success` topic said, or `success/backward` on the way back."""
LABELS = "labels"
"""The extra (T + 1,) of frames collected for a classifier: 1 for success, 0 for none, -1 where nobody knows."""
BASE_ACTIONS = "base_actions"
"""The extra (T + 1, A) of what a residual policy's base proposed at each observation."""
PRIVILEGED, PRIVILEGED_SIZE = "privileged", 39
"""The extra (T + 1, 39) of the twin's ground truth, which only critics see."""
CHAINS, PLANNED_AT = "chains", "planned_at"
"""The extras of a diffusion policy's N samples: (N, denoising steps + 1, chunk x axes), and (N,) their steps."""
STEERING_FEATURES, STEERING_NOISE = "steering_features", "steering_noise"
"""The extras of a steered base's chunks, at `PLANNED_AT`: (N, F) what it saw, and (N, noise) from -1 to 1."""
PEAK_FORCES = "peak_forces"
"""The extra (T,) of the largest force during each step, in N."""
JOINTS = "joints/"
"""Followed by a joint's name, the extra (T + 1,) of its position in rad or m. Only the first arm's are kept."""
NO_SEED = -1
"""The `start_seed` of an imported episode whose file has none."""
Unknown = Literal[
    "task", "rate", "action_scale", "gains", "reward", "success", "takeovers", "timestamps", "start_pose", "twist",
    "wrench", "last_observation",
]  # fmt: skip


class Origin(Settings):
    """Where an imported episode is from. docs/data.md says what stands in for each thing that is `unknown`."""

    format: str
    source: str
    unknown: list[Unknown] = []
    given: list[str] = []
    """What the file lacked and the user supplied."""


class EpisodeInfo(SparseSettings):
    """Everything about an episode but its arrays."""

    task: str
    spec: Spec
    purpose: Purpose
    index: int = Field(ge=0)
    start_seed: int
    start_pose: list[float]
    """Each tool in the base frame at the first observation: x, y, z, then the quaternion. Empty without an arm."""
    steps: int = Field(gt=0)
    ending: Ending
    policy_version: int | None = None
    """The learner's count of updates behind the policy that drove; None in a demo."""
    operators: list[str] = []
    """The teleop sources that took over."""
    takeover_steps: int = 0
    human_seconds: float = 0.0
    last_takeover_seconds: float | None = None
    """The run's robot time at the end of this episode's last takeover."""
    robot_seconds: float = 0.0
    """The run's robot time at the end of this episode."""
    peak_force: float = 0.0
    collided: bool | None = None
    """Whether a tool touched something in the twin's `Scene.keep_off`. None where nothing is."""
    total_reward: float | None = None
    """The sum of the rewards, where they are a Gymnasium environment's own and no episode counts as a success."""
    by_operator: bool = False
    """Whether the ending is the operator's verdict, and not the reward's."""
    revision: int = Field(0, ge=0)
    """Counts the copies made by relabelling or restoring it, so that each has an id of its own."""
    origin: Origin | None = None
    cell: str = ""
    """The name of the cell that made it, in a fleet."""
    old: bool = False
    """Whether it is a run's copy of an episode from before that run, whose time it does not count."""

    def _unused_keys(self) -> list[str]:
        unset = [key for key in ("collided", "total_reward", "origin") if getattr(self, key) is None]
        return unset + [key for key in ("by_operator", "revision", "cell", "old") if not getattr(self, key)]

    def lacks(self, what: Unknown) -> bool:
        """Whether it was imported without this."""
        return bool(self.origin and what in self.origin.unknown)

    def knowing(self, *known: Unknown) -> "EpisodeInfo":
        """This header, once these have been supplied."""
        if not self.origin:
            return self
        unknown = [name for name in self.origin.unknown if name not in known]
        return self.model_copy(update={"origin": self.origin.model_copy(update={"unknown": unknown})})

    @property
    def success(self) -> bool:
        return self.ending == "success"

    @property
    def terminal(self) -> bool:
        """Whether no value follows the last step. Every other ending is a truncation."""
        return self.ending in ("success", "failure")


@dataclass(frozen=True, eq=False)
class Episode:
    """T steps and the T + 1 observations around them.

    `actions` (T, A) are the policy's or the operator's, before the safety filter. `takeovers` (T,) says
    which. `timestamps` (T + 1,) are the observations' own, in seconds. `extras` holds optional arrays,
    and `videos` the T + 1 uncropped JPEG frames of each camera, which are stored beside the episode.
    """

    info: EpisodeInfo
    observations: dict[str, NDArray]
    actions: NDArray[np.float32]
    rewards: NDArray[np.float32]
    takeovers: NDArray[np.bool_]
    timestamps: NDArray[np.float64]
    extras: dict[str, NDArray] = field(default_factory=dict)
    videos: dict[str, list[bytes]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        spec, steps = self.info.spec, self.info.steps
        _check("actions", self.actions, (steps, spec.action_size), np.float32)
        _check("rewards", self.rewards, (steps,), np.float32)
        _check("takeovers", self.takeovers, (steps,), np.bool_)
        _check("timestamps", self.timestamps, (steps + 1,), np.float64)
        _check(STATE, self.observations.get(STATE), (steps + 1, spec.state_size), np.float32)
        for name, camera in spec.cameras.items():
            _check(name, self.observations.get(name), (steps + 1, *camera.shape), np.uint8)
        for name, dtype in ((SENSOR, np.bool_), (LABELS, np.int8)):
            if name in self.extras:
                _check(name, self.extras[name], (steps + 1,), dtype)
        for name in self.extras:
            if name.startswith(JOINTS):
                _check(name, self.extras[name], (steps + 1,), np.float32)
        if PEAK_FORCES in self.extras:
            _check(PEAK_FORCES, self.extras[PEAK_FORCES], (steps,), np.float32)
        for name, width in ((BASE_ACTIONS, spec.action_size), (PRIVILEGED, PRIVILEGED_SIZE)):
            if name in self.extras:
                _check(name, self.extras[name], (steps + 1, width), np.float32)

    @property
    def backward(self) -> bool:
        """Whether it undoes a task that runs both ways."""
        return self.info.spec.two_way and bool(self.observations[STATE][0, -1])

    @property
    def seconds(self) -> float:
        """The time from the first observation to the last."""
        return float(self.timestamps[-1] - self.timestamps[0])

    def revised(self, revision: int) -> "Episode":
        return replace(self, info=self.info.model_copy(update={"revision": revision}))


def _check(name: str, array: NDArray | None, shape: tuple[int, ...], dtype: type) -> None:
    if array is None:
        raise DataError(f"the array '{name}' is missing")
    if array.shape != shape or array.dtype != dtype:
        raise DataError(f"'{name}' is {array.dtype} {array.shape}, not {np.dtype(dtype)} {shape}")
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        raise DataError(f"'{name}' holds NaN or infinity")
