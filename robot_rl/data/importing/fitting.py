"""Makes an episode of a recording: fitted to a task, or with its numbers as they are."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from robot_rl.core.episode import NO_SEED, Ending, Episode, EpisodeInfo, Origin, Unknown
from robot_rl.core.errors import DataError
from robot_rl.core.spec import STATE, GymSpec, Spec
from robot_rl.data.importing.column_map import ColumnMap
from robot_rl.data.importing.gripper import GripperScale
from robot_rl.data.importing.limits import MAX_VALUES, require_at_most
from robot_rl.data.importing.mapped_columns import apply_map
from robot_rl.data.importing.outcome import RewardScale, is_sparse, steps_to_success, success_flags
from robot_rl.data.importing.recording import Recording
from robot_rl.data.importing.task_layout import Numbers, one_arm, same_layout, within_reach

_NO_TASK: set[Unknown] = {"task", "action_scale", "gains", "start_pose"}
_BAG_VECTORS = {"pose", "twist", "wrench", "gripper"}


@dataclass(frozen=True)
class Target:
    """The task that the user says the data is of."""

    name: str
    spec: Spec
    dense: bool = False
    success: str | None = None
    """A Gymnasium environment's `task.gym.success`."""
    translate: Callable[[Recording, Mapping[str, NDArray]], tuple[NDArray, NDArray]] | None = None
    """A Gymnasium environment's state and actions, from a recording and its views."""
    orientation: NDArray | None = None
    """The quaternion at the centre of an arm's workspace."""
    max_steps: int = 0
    judged_at_last: bool = False
    """Whether an episode runs its full length, and only its last step counts."""


@dataclass
class Changes:
    """Everything in the files that was not stored as it was, so that the user can be told."""

    shortened_steps: int = 0
    """Actions that asked for more than one step can do."""
    steps_after_success: int = 0
    changed_rewards: int = 0
    unused_vectors: set[str] = field(default_factory=set)
    warnings: set[str] = field(default_factory=set)


class Fitter:
    """`success` overrules the file: all, none, reward, terminated or info.KEY."""

    def __init__(
        self, target: Target | None, rate_hz: float | None, success: str | None, columns: ColumnMap | None = None
    ) -> None:
        self._target, self._rate_hz, self._success, self._columns = target, rate_hz, success, columns
        self._gripper_scales: dict[str, GripperScale] = {}
        self._reward_scale = RewardScale()
        self.changes = Changes()

    def fit(self, found: Recording, origin: Origin, index: int) -> Episode:
        """Raises `DataError` if it cannot be of the task."""
        target, views = self._target, found.cutter.stack()
        if self._columns:
            found = apply_map(self._columns, found, target.orientation if target else None)
        numbers, rate_hz = self._numbers(found, views, origin.source), self._rate(found)
        steps, success = self._outcome(found)
        rewards = self._rewards(found, steps, success)
        state, actions = numbers.state[: steps + 1], numbers.actions[:steps]
        if target and target.spec.arms:
            actions, shortened = within_reach(actions, target.spec)
            self.changes.shortened_steps += shortened
        unknown = {*numbers.unknown, *_lacking(found, steps, rate_hz, rewards, success)}
        given = numbers.given
        if self._rate_hz and not found.rate_hz:
            given.append("rate")
        if self._success:
            given.append("success")
        rewards = np.zeros(steps) if rewards is None else rewards
        takeovers = np.zeros(steps, bool) if found.takeovers is None else found.takeovers[:steps].astype(bool)
        times = np.arange(steps + 1) / (rate_hz or 1) if found.timestamps is None else found.timestamps[: steps + 1]
        if target:
            spec = target.spec
        else:
            sizes = GymSpec(id=origin.format, state_size=state.shape[1], action_size=actions.shape[1])
            spec = Spec(rate_hz=rate_hz or 1, arms={}, cameras=found.cutter.views, outside=sizes)
        forces = [state[:, columns.pose.start + 12 :][:, :3] for _, columns in spec.layout]
        info = EpisodeInfo(
            task=target.name if target else str(found.task or "unknown")[:200],
            spec=spec,
            purpose="demo",
            index=index,
            start_seed=NO_SEED if found.seed is None else found.seed,
            start_pose=numbers.start_pose,
            steps=steps,
            ending=self._ending(found, success),
            takeover_steps=int(takeovers.sum()),
            peak_force=max((float(np.linalg.norm(force, axis=1).max()) for force in forces), default=0.0),
            total_reward=float(rewards.sum()) if target and target.dense else None,
            by_operator=self._success == "all",
            origin=origin.model_copy(update={"unknown": sorted(unknown), "given": sorted(given)}),
        )
        observations = {STATE: state.astype(np.float32), **{name: view[: steps + 1] for name, view in views.items()}}
        videos = {source: frames[: steps + 1] for source, frames in found.cutter.videos.items()}
        actions, rewards = actions.astype(np.float32), rewards.astype(np.float32)
        return Episode(info, observations, actions, rewards, takeovers, times, {}, videos)

    def adopt(self, episode: Episode, origin: Origin) -> Episode:
        """An episode from our own export, which says everything itself."""
        if self._success:
            raise DataError("robot_rl wrote it, with its endings. Leave success= out; data relabel changes them")
        if self._columns:
            raise DataError("robot_rl wrote it, in its own layout. Leave columns= out")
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

    def _outcome(self, found: Recording) -> tuple[int, bool | None]:
        """How many steps are kept, and whether the episode succeeded."""
        target, recorded = self._target, len(found.actions)
        if target and target.dense:
            return recorded, False
        flags = success_flags(found, self._success, target.success if target else None)
        if not (self._success or (target and target.success)):
            self._reward_scale.check(found)
        if flags is None:
            return recorded, None
        if target and target.judged_at_last:
            return recorded, self._success == "all" or bool(flags[-1])
        # Dense rewards that are stored as they are go on after a success, and so does the episode.
        ends_at_success = target or found.rewards is None or is_sparse(found.rewards)
        steps = steps_to_success(flags, found.rewards) if ends_at_success else recorded
        self.changes.steps_after_success += recorded - steps
        return steps, bool(flags.any())

    def _ending(self, found: Recording, success: bool | None) -> Ending:
        if success:
            return "success"
        if found.cut_short:
            return "interrupted"
        if success is None or self._ended_by_demonstrator(found):
            return "unknown"
        return "failure" if found.terminated else "timeout"

    def _ended_by_demonstrator(self, found: Recording) -> bool:
        """People stop a Gymnasium task when it looks done, as in Push-T, short of its own test and its time limit."""
        target = self._target
        has_verdict = (
            self._success or found.terminated is not None or (found.rewards is not None and is_sparse(found.rewards))
        )
        return bool(target and target.translate and not has_verdict and len(found.actions) < target.max_steps)

    def _rewards(self, found: Recording, steps: int, success: bool | None) -> NDArray | None:
        """A task with a notion of success pays 1 for it, and nothing else."""
        target, own = self._target, None if found.rewards is None else found.rewards[:steps]
        if (target and target.dense) or (own is not None and not target):
            return own
        rewards = np.append(np.zeros(steps - 1), float(bool(success)))
        if own is not None:
            self.changes.changed_rewards += int((own != rewards).sum())
        return None if success is None else rewards

    def _numbers(self, found: Recording, views: Mapping[str, NDArray], source: str) -> Numbers:
        target = self._target
        # With images alone the state is one zero, as for a Gymnasium environment.
        joined = np.hstack([*found.vectors.values()] or [np.zeros((len(found.actions) + 1, 1))])
        require_at_most(max(joined.shape[1], found.actions.shape[1]), MAX_VALUES, "values in a state or an action")
        if not (joined.size and found.actions.size):
            raise DataError("its states or its actions hold no values")
        if not target and not found.vectors:
            self.changes.warnings.add("The files hold no state, so it is one zero. 'state:' in a map can name one.")
        if not target:
            return Numbers(joined, found.actions, unknown=_NO_TASK)
        if target.translate:
            return Numbers(*target.translate(found, views))
        scale = self._gripper_scales.setdefault(source, GripperScale(self._columns.stroke if self._columns else None))
        if found.to_arm:
            numbers = one_arm(found, target.spec, scale)
        else:
            numbers = same_layout(found.vectors.get(STATE, joined), found.actions, target.spec, scale)
        if "columns" not in numbers.given and (found.to_arm or STATE in found.vectors):
            self.changes.unused_vectors |= found.vectors.keys() - ({STATE} if STATE in found.vectors else _BAG_VECTORS)
        self.changes.warnings.update(numbers.warnings)
        numbers.given += ["action_scale", "gains"]
        return numbers


def _lacking(
    found: Recording, steps: int, rate_hz: float | None, rewards: NDArray | None, success: bool | None
) -> set[Unknown]:
    values: dict[Unknown, object] = {
        "rate": rate_hz,
        "reward": rewards,
        "success": success,
        "takeovers": found.takeovers,
        "timestamps": found.timestamps,
    }
    lacking = {*found.unknown, *(name for name, value in values.items() if value is None)}
    if steps < len(found.actions):
        lacking.discard("last_observation")
    return lacking
