"""What a reader is told, and what it finds."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from robot_rl.core.episode import Episode, Unknown
from robot_rl.core.errors import DataError
from robot_rl.core.pose import Pose
from robot_rl.core.spec import ArmSpec
from robot_rl.data.importing.column_map import ColumnMap
from robot_rl.data.importing.gripper import GripperTrack
from robot_rl.data.importing.limits import MAX_VALUES, require_at_most
from robot_rl.data.importing.outcome_names import OUTCOMES, find_outcomes
from robot_rl.data.importing.topic_map import TopicMap
from robot_rl.data.importing.views import ViewCutter, ViewOptions


@dataclass(frozen=True)
class Hints:
    """What the user has said that a reader needs."""

    views: ViewOptions = field(default_factory=ViewOptions)
    rate_hz: float | None = None
    topics: TopicMap | None = None
    start_pose: Pose | None = None
    columns: ColumnMap | None = None
    has_task: bool = False
    restore: Callable[[NDArray], tuple[Mapping[str, NDArray], bool]] | None = None
    """The observation at a recorded state, and whether that is a success. Some Gymnasium environments can tell."""
    has_success_rule: bool = False
    """Whether `success=` or the task says which episodes succeeded."""

    @property
    def settled_outcomes(self) -> set[str]:
        """Those of reward, success and takeover that need not be found by their names."""
        settled = self.columns.model_fields_set & set(OUTCOMES) if self.columns else set()
        return settled | {"success"} if self.has_success_rule else settled

    def own_flags(self, columns: Mapping[str, NDArray]) -> dict[str, NDArray]:
        """The file's own `success` and `takeover`, each (T,), where it has them and no map overrules them."""
        wanted = {"success", "takeover"} - (self.columns.model_fields_set if self.columns else set())
        return {role: to_flags(columns[key], key) for role, key in find_outcomes(columns).items() if role in wanted}


@dataclass(frozen=True, eq=False)
class ArmTrack:
    """One arm in our frames and units: `state` (T + 1, 18) and `axes` (T, 6). Its gripper is in the file's unit."""

    state: NDArray
    axes: NDArray
    start: Pose | None
    gripper: GripperTrack | None
    grips: NDArray | None
    """(T,), from -1 for close to 1 for open."""
    gripper_targets: NDArray | None = None
    """In place of `grips`: the position that each step asked for, or NaN."""
    unknown: tuple[Unknown, ...] = ()
    given: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Recording:
    """One episode of T steps in its file's own numbers. None stands for what the file does not say."""

    path: Path
    vectors: Mapping[str, NDArray]
    """Each (T + 1, n), in the order in which they are joined into a state."""
    cutter: ViewCutter
    actions: NDArray
    """(T, n)."""
    rewards: NDArray | None = None
    successes: NDArray | None = None
    """(T,): the file's own flag of success."""
    reward_is_verdict: bool = True
    """Whether, without that flag, a reward of 1 means success."""
    terminated: bool | None = None
    cut_short: bool = False
    """Whether the file stops before the episode did."""
    flags: Mapping[str, NDArray] = field(default_factory=dict)
    """Each (T,): the yes-or-no entries of `info`."""
    columns: Mapping[str, NDArray] = field(default_factory=dict)
    """Each (T + 1, n) or (T, n), by the file's own names, for a column map to pick from."""
    takeovers: NDArray | None = None
    timestamps: NDArray | None = None
    """(T + 1,), in seconds."""
    rate_hz: float | None = None
    task: str | None = None
    environment: str | None = None
    """Its Gymnasium id."""
    seed: int | None = None
    unknown: tuple[Unknown, ...] = ()
    to_arm: Callable[[ArmSpec], ArmTrack] | None = None
    """Given where the format says what its numbers mean."""


Found = Recording | Episode
"""Our own export holds whole episodes."""


def rows(values: ArrayLike, count: int, name: str) -> NDArray[np.float64]:
    """`count` rows of finite numbers, each flat."""
    array = np.asarray(values)
    if array.dtype.kind not in "biuf" or array.shape[:1] != (count,):
        raise DataError(f"'{name}' is {array.dtype} {array.shape}, not {count} rows of numbers")
    require_at_most(array.size // count, MAX_VALUES, f"values in each '{name}'")
    with np.errstate(invalid="ignore"):  # a signalling NaN
        array = array.reshape(count, -1).astype(np.float64)
        usable = (np.abs(array) <= np.finfo(np.float32).max).all(axis=1)
    if not usable.all():
        raise DataError(f"'{name}' holds NaN or infinity, at step {usable.argmin()} of an episode")
    return array


def column(values: ArrayLike, count: int, name: str) -> NDArray[np.float64]:
    """`count` finite numbers."""
    array = rows(values, count, name)
    if array.shape[1] != 1:
        raise DataError(f"'{name}' has {array.shape[1]} values for each step, not one")
    return array[:, 0]


def to_flags(values: ArrayLike, name: str) -> NDArray[np.bool_]:
    """A probability, or -1 for "not labelled", would pass for a yes, so both are refused."""
    array = np.ravel(values).astype(np.float64)
    if len(odd := array[(array < 0) | (array != array.round())]):
        raise DataError(f"'{name}' holds {odd[0]:g}, and a yes or no is 1 or 0")
    return array != 0
