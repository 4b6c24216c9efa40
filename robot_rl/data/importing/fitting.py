"""Makes an episode of a recording: fitted to a task, or with its numbers as they are."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from robot_rl.core.episode import NO_SEED, Ending, Episode, EpisodeInfo, Origin, Unknown
from robot_rl.core.errors import DataError
from robot_rl.core.spec import STATE, OutsideSpec, Spec
from robot_rl.data.importing.limits import MAX_VALUES, require_at_most
from robot_rl.data.importing.recording import Recording

_NO_TASK: set[Unknown] = {"task", "action_scale", "gains", "start_pose"}
_LARGEST_DELTA = 3.0  # turning a full action into other axes lengthens it, but not by this much


@dataclass(frozen=True)
class Target:
    """The task that the user says the data is of."""

    name: str
    spec: Spec
    dense: bool = False
    success: str | None = None
    """An outside environment's `task.gym.success`."""
    translate: Callable[[Recording, Mapping[str, NDArray]], tuple[NDArray, NDArray]] | None = None
    """An outside environment's state and actions, from a recording and its views."""


@dataclass
class _Numbers:
    state: NDArray
    actions: NDArray
    start_pose: list[float] = field(default_factory=list)
    unknown: set[Unknown] = field(default_factory=set)
    given: list[str] = field(default_factory=list)


class Fitter:
    """`success` overrules the file: all, none, reward, terminated or info.KEY."""

    def __init__(self, target: Target | None, rate_hz: float | None, success: str | None) -> None:
        self._target, self._rate_hz, self._success = target, rate_hz, success
        self.shortened_steps = 0
        """How many actions asked for more than one step can do."""

    def fit(self, found: Recording, origin: Origin, index: int) -> Episode:
        """Raises `DataError` if it cannot be of the task."""
        target, steps, views = self._target, len(found.actions), found.cutter.stack()
        numbers, rate_hz = self._numbers(found, views), self._rate(found)
        success = self._succeeded(found)
        rewards = found.rewards
        if (target and not target.dense) or rewards is None:
            known = success is not None and not (target and target.dense)
            rewards = np.append(np.zeros(steps - 1), bool(success)) if known else None
        missing: dict[Unknown, object] = {
            "rate": rate_hz,
            "reward": rewards,
            "success": success,
            "takeovers": found.takeovers,
            "timestamps": found.timestamps,
        }
        unknown = {*found.unknown, *numbers.unknown, *(name for name, value in missing.items() if value is None)}
        given = numbers.given + ["rate"] * bool(self._rate_hz and not found.rate_hz) + ["success"] * bool(self._success)
        rewards = np.zeros(steps) if rewards is None else rewards
        takeovers = np.zeros(steps, bool) if found.takeovers is None else found.takeovers.astype(bool)
        times = np.arange(steps + 1) / (rate_hz or 1) if found.timestamps is None else found.timestamps
        state, actions = numbers.state.astype(np.float32), numbers.actions.astype(np.float32)
        if target:
            spec = target.spec
        else:
            sizes = OutsideSpec(id=origin.format, state_size=state.shape[1], action_size=actions.shape[1])
            spec = Spec(rate_hz=rate_hz or 1, arms={}, cameras=found.cutter.views, outside=sizes)
        forces = [numbers.state[:, columns.pose.start + 12 :][:, :3] for _, columns in spec.layout]
        info = EpisodeInfo(
            task=target.name if target else str(found.task or "unknown")[:200],
            spec=spec,
            purpose="demo",
            index=index,
            start_seed=NO_SEED if found.seed is None else found.seed,
            start_pose=numbers.start_pose,
            steps=steps,
            ending=_ending(found, success),
            takeover_steps=int(takeovers.sum()),
            peak_force=max((float(np.linalg.norm(force, axis=1).max()) for force in forces), default=0.0),
            total_reward=float(rewards.sum()) if target and target.dense else None,
            by_operator=self._success == "all",
            origin=origin.model_copy(update={"unknown": sorted(unknown), "given": sorted(given)}),
        )
        observations = {STATE: state, **views}
        return Episode(
            info, observations, actions, rewards.astype(np.float32), takeovers, times, {}, found.cutter.videos
        )

    def adopt(self, episode: Episode, origin: Origin) -> Episode:
        """An episode from our own export, which says everything itself."""
        if self._success:
            raise DataError("robot_rl wrote it, with its endings. Leave success= out; data relabel changes them")
        self._require_rate(episode.info.spec.rate_hz)
        if self._target:
            self._target.spec.require_same(episode.info.spec, "it")
        changes = {"origin": episode.info.origin or origin, "task": self._target.name if self._target else None}
        return replace(episode, info=episode.info.model_copy(update={k: v for k, v in changes.items() if v}))

    def _require_rate(self, rate_hz: float) -> None:
        if self._rate_hz and not math.isclose(rate_hz, self._rate_hz, rel_tol=1e-3):
            raise DataError(f"it was recorded at {rate_hz:g} Hz, and task.rate_hz is {self._rate_hz:g}")

    def _rate(self, found: Recording) -> float | None:
        if found.rate_hz:
            self._require_rate(found.rate_hz)
        return self._rate_hz or found.rate_hz

    def _succeeded(self, found: Recording) -> bool | None:
        signs = {
            "all": True,
            "none": False,
            "reward": None if found.rewards is None else bool(found.rewards[-1] > 0),
            "terminated": found.terminated,
            **{f"info.{key}": value for key, value in found.flags.items()},
        }
        known = {rule: value for rule, value in signs.items() if value is not None}
        if self._success and self._success not in known:
            raise DataError(f"it has nothing for success={self._success} to go by. Choices: {', '.join(known)}")
        if self._target and self._target.dense:
            return False
        return known.get(self._success or (self._target and self._target.success) or "", found.success)

    def _numbers(self, found: Recording, views: Mapping[str, NDArray]) -> _Numbers:
        target = self._target
        # With images alone the state is one zero, as for an outside environment.
        joined = np.hstack([*found.vectors.values()] or [np.zeros((len(found.actions) + 1, 1))])
        require_at_most(max(joined.shape[1], found.actions.shape[1]), MAX_VALUES, "values in a state or an action")
        if not (joined.size and found.actions.size):
            raise DataError("its states or its actions hold no values")
        if not target:
            return _Numbers(joined, found.actions, unknown=_NO_TASK)
        if target.translate:
            return _Numbers(*target.translate(found, views))
        spec = target.spec
        numbers = _one_arm(found, spec) if found.to_arm else _same_layout(found, found.vectors.get(STATE, joined), spec)
        numbers.given += ["action_scale", "gains"]
        numbers.actions = self._within_reach(numbers.actions, spec)
        return numbers

    def _within_reach(self, actions: NDArray, spec: Spec) -> NDArray:
        """Scaled rather than clipped, so that a motion keeps its direction."""
        actions, axes = actions.copy(), spec.axis_columns
        halves = actions[:, axes].reshape(len(actions), -1, 3)
        excess = np.maximum(1.0, np.abs(halves).max(axis=2, keepdims=True))
        self.shortened_steps += int((excess > 1.001).any(axis=(1, 2)).sum())
        actions[:, axes] = (halves / excess).reshape(len(actions), -1)
        return actions.clip(-1, 1)


def _one_arm(found: Recording, spec: Spec) -> _Numbers:
    arm, *others = spec.arms.values()
    if others or spec.two_way or arm.wrench:
        raise DataError("its format gives one arm that follows poses one way, and the task is not of that kind")
    assert found.to_arm
    track = found.to_arm(arm)
    state, actions = track.state, track.axes
    if arm.gripper:
        if track.openings is None or track.grips is None:
            raise DataError("it lacks the gripper's opening or its commands, and task.gripper is true")
        state, actions = np.column_stack([state, track.openings]), np.column_stack([actions, track.grips])
    elif track.grips is not None and np.abs(track.grips).max() > 0.5:
        raise DataError("it moves a gripper, and task.gripper is false")
    unknown: set[Unknown] = {*track.unknown} if track.start else {*track.unknown, "start_pose"}
    return _Numbers(state, actions, track.start.as_list() if track.start else [], unknown)


def _same_layout(found: Recording, state: NDArray, spec: Spec) -> _Numbers:
    """The format does not say what its numbers mean, so only the task's own layout can be taken."""
    if (state.shape[1], found.actions.shape[1]) != (spec.state_size, spec.action_size):
        raise DataError(
            f"its state has {state.shape[1]} values and its action {found.actions.shape[1]}, and the task's have "
            f"{spec.state_size} and {spec.action_size}. Without task=, it is imported as it is"
        )
    if (largest := np.abs(found.actions).max()) > _LARGEST_DELTA:
        raise DataError(f"its actions reach {largest:g}, and the task's are steps from -1 to 1")
    return _Numbers(state, found.actions, unknown={"start_pose"}, given=["layout"])


def _ending(found: Recording, success: bool | None) -> Ending:
    if success:
        return "success"
    if found.cut_short:
        return "interrupted"
    if success is None:
        return "unknown"
    return "failure" if found.terminated else "timeout"
