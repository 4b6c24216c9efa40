"""Replay for RLPD: an online buffer and a demo buffer over one store of frames."""

import logging
from collections.abc import Set
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from robot_rl.core.episode import BASE_ACTIONS, PRIVILEGED, Episode, EpisodeInfo
from robot_rl.core.errors import DataError
from robot_rl.core.spec import STATE, Spec
from robot_rl.data.replay.frames import Frames, Rows
from robot_rl.data.replay.goal_label import offsets_to_key_poses
from robot_rl.data.replay.grips import read_grips
from robot_rl.data.replay.hindsight import read_hindsight
from robot_rl.data.replay.options import Options
from robot_rl.data.replay.pool import Part, Pool
from robot_rl.data.replay.returns import action_chunks, n_step_returns, penalised_rewards, sums_to_go

_WORKED_SHARE = 0.5  # of the online buffer's draws, with `hindsight`: early successes are too few to be drawn by chance
_OWN_WEIGHT = 0.1  # of a step that worked, where an operator corrects the policy: a sloppy grasp can work too
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Batch:
    """B transitions, those of the demo buffer first. Images are what the `Frames` give: (cameras, B, ...)."""

    images: Any
    state: NDArray[np.float32]
    """For a residual policy, with the base's action after it."""
    action: NDArray[np.float32]
    """Without the grippers' values."""
    reward: NDArray[np.float32]
    """The discounted sum of rewards up to the next observation, which is up to `n_step` steps later."""
    discount: NDArray[np.float32]
    """The weight of the next observation's value: zero after a terminal step."""
    next_images: Any
    next_state: NDArray[np.float32]
    to_goal: NDArray[np.float32]
    """(B, 6 for each arm): from the tool to its next key pose, in m and rad along tool axes. NaN if unknown.

    With `network.hindsight`, all of `Hindsight.offsets`, side by side.
    """
    imitated: NDArray[np.bool_]
    """Whether the action is one to clone: the operator's, or with `network.hindsight` also a successful policy's."""
    example: NDArray[np.float32]
    """(B, A): what to clone. With `network.hindsight` it is the action that left this place, and else `action`."""
    demonstrated: NDArray[np.bool_]
    """Whether the `example` is the operator's."""
    weight: NDArray[np.float32]
    """How much its `example` and its `to_goal` count."""
    in_demo: NDArray[np.bool_]
    """Whether the episode is a demo."""
    force: NDArray[np.float32]
    """The largest force in this step and the next few, in N. NaN if unknown, and without `network.hindsight`."""
    grips: NDArray[np.int64]
    """(B, grippers, 3): the choice, whether it was a toggle, and the choice that was due."""
    to_go: NDArray[np.float32]
    """The discounted return that the episode went on to earn."""
    old: NDArray[np.bool_]
    """Whether the episode is from before this run."""
    privileged: NDArray[np.float32]
    """(B, 0) unless it is asked for."""
    next_privileged: NDArray[np.float32]
    demo_count: int


_PLAIN = Options()


@dataclass(frozen=True)
class _Entry:
    rows: Rows  # T + 1, one for each observation
    is_demo: bool
    demo_rows: Rows
    worked_rows: Rows
    steps: Part


@dataclass(frozen=True)
class _Buffers:
    demo: Pool
    online: Pool
    worked: Pool
    corrected: bool
    """Whether an operator shows better steps than the policy's own. A residual's own show where its base is right."""


def is_demonstration(info: EpisodeInfo) -> bool:
    """Whether an episode is an example to follow. Every imported one is called a demo, however it went."""
    if info.purpose != "demo":
        return False
    # Where success is not known, or the task has none, its maker's word stands.
    unjudged = info.ending == "unknown" or info.total_reward is not None
    return info.success or (unjudged and not info.old)


def rows_within(budget: int, spec: Spec, frame_bytes: int, options: Options = _PLAIN) -> int:
    """How many rows a `Replay` can have in `budget` bytes, if the frames of one take `frame_bytes`."""
    state, action, privileged = options.widths(spec)
    floats = state + 2 * action + privileged + options.label_size(spec) + 4
    # The grips and the next row, and the row's number in the free list, in its entry and in both buffers.
    integers = 3 * len(spec.grip_columns) + 6
    weights = 2  # one in each buffer. A row that worked is in that pool in place of the demo buffer.
    flags = 4
    return budget // (frame_bytes + 4 * floats + 8 * (integers + weights) + flags)


class Replay:
    """Holds each observation once, in a row. Both buffers are lists of rows.

    Demos enter the demo buffer, training steps the online buffer, and takeovers both. When the rows run
    out, the oldest training episode leaves, with its takeovers. Demos never do.
    """

    def __init__(
        self,
        spec: Spec,
        frames: Frames,
        discount: float,
        n_step: int,
        takeovers_are_demos: bool = True,
        takeover_penalty: float = 0.0,
        options: Options = _PLAIN,
    ) -> None:
        """It has as many rows as `frames`. The penalty falls on the policy's last step before each takeover."""
        self._spec, self._frames, self._discount, self._n_step = spec, frames, discount, n_step
        self._takeovers_are_demos, self._takeover_penalty = takeovers_are_demos, takeover_penalty
        self._options, capacity = options, frames.capacity
        self._state, self._action, self._privileged = (
            np.empty((capacity, width), np.float32) for width in options.widths(spec)
        )
        self._example = np.empty_like(self._action)
        self._grips = np.empty((capacity, len(spec.grip_columns), 3), np.int64)
        self._to_goal = np.empty((capacity, options.label_size(spec)), np.float32)
        self._reward, self._bootstrap, self._to_go, self._force = np.empty((4, capacity), np.float32)
        self._old, self._imitated, self._demonstrated, self._in_demo = np.empty((4, capacity), np.bool_)
        self._next = np.empty(capacity, np.int64)
        self._free: Rows = np.arange(capacity)
        self._entries: dict[str, _Entry] = {}
        self._buffers: _Buffers | None = None
        self._has_evicted = False

    @property
    def demo_steps(self) -> int:
        return len(self._current_buffers().demo)

    @property
    def online_steps(self) -> int:
        return len(self._current_buffers().online)

    @property
    def old_steps(self) -> int:
        """Those of `online_steps` that are from before this run."""
        return self._current_buffers().online.old_rows

    @property
    def episode_ids(self) -> Set[str]:
        return self._entries.keys()

    @property
    def has_demos(self) -> bool:
        """Whole ones: interventions do not count."""
        return any(entry.is_demo for entry in self._entries.values())

    def demo_values(self) -> tuple[NDArray[np.float32], ...]:
        """The states (N, S), actions (N, A) and next states (N, S) of the demos, of which there must be some."""
        demos = [entry.rows for entry in self._entries.values() if entry.is_demo]
        rows, later = np.concatenate([each[:-1] for each in demos]), np.concatenate([each[1:] for each in demos])
        return self._state[rows], self._action[rows], self._state[later]

    def add(self, episode_id: str, episode: Episode) -> None:
        """Take an episode whose id is new. Raises `DataError`, and evicts nothing, if it can never fit."""
        info, options = episode.info, self._options
        base_actions = self._extra(episode_id, episode, BASE_ACTIONS, options.residual)
        privileged = self._extra(episode_id, episode, PRIVILEGED, options.privileged)
        rows = self._allocate(info.steps + 1)
        for camera, name in enumerate(self._spec.camera_names):
            self._frames.put(camera, rows, episode.observations[name])
        self._state[rows] = np.hstack([episode.observations[STATE], base_actions])
        self._privileged[rows], self._old[rows] = privileged, info.old
        steps = rows[:-1]
        is_demo = is_demonstration(info)
        demonstrated = np.full(info.steps, True) if is_demo else self._interventions(episode)
        self._action[steps], self._in_demo[steps] = action_chunks(episode, options.chunk), is_demo
        self._label(steps, episode, demonstrated)
        rewards = penalised_rewards(episode, self._takeover_penalty)
        self._to_go[steps] = sums_to_go(rewards, self._discount)
        returns = n_step_returns(episode, rewards, self._discount, self._n_step)
        for row, (reward, bootstrap, end) in zip(steps, returns, strict=True):
            self._reward[row], self._bootstrap[row], self._next[row] = reward, bootstrap, rows[end]
        whole = Part(steps, float(self._to_go[steps[0]]), info.old)
        self._entries[episode_id] = _Entry(rows, is_demo, steps[demonstrated], steps[self._worked(steps)], whole)
        self._buffers = None

    def remove(self, episode_id: str) -> None:
        """Forget an episode, if it is here."""
        if entry := self._entries.pop(episode_id, None):
            self._free = np.concatenate([entry.rows, self._free])
            self._buffers = None

    def sample(self, size: int, demo_share: float, rng: np.random.Generator, with_next: bool = True) -> Batch:
        """Draw a batch. An empty buffer cedes its share. Without `with_next`, `next_images` is empty."""
        buffers = self._current_buffers()
        demo, online, worked = buffers.demo, buffers.online, buffers.worked
        demo_count = size if not len(online) else round(size * demo_share) if len(demo) else 0
        if self._options.pooled:
            demo_count = 0
        worked_count = int(_WORKED_SHARE * (size - demo_count)) if len(worked) and not buffers.corrected else 0
        counts = ((demo, demo_count), (worked, worked_count), (online, size - demo_count - worked_count))
        rows = np.concatenate([pool.draw(count, rng) for pool, count in counts])
        later = self._next[rows]
        return Batch(
            images=self._frames.take(rows, rng),
            state=self._state[rows],
            action=self._action[rows],
            reward=self._reward[rows],
            discount=self._bootstrap[rows],
            next_images=self._frames.take(later if with_next else later[:0], rng),
            next_state=self._state[later],
            to_goal=self._to_goal[rows],
            imitated=self._imitated[rows],
            example=self._example[rows],
            demonstrated=self._demonstrated[rows],
            weight=np.where(self._worked(rows) & buffers.corrected, _OWN_WEIGHT, 1).astype(np.float32),
            in_demo=self._in_demo[rows],
            force=self._force[rows],
            grips=self._grips[rows],
            to_go=self._to_go[rows],
            old=self._old[rows],
            privileged=self._privileged[rows],
            next_privileged=self._privileged[later],
            demo_count=demo_count,
        )

    def _worked(self, rows: Rows) -> NDArray[np.bool_]:
        """Which of these are the policy's own steps that are to be imitated."""
        return self._imitated[rows] & ~self._demonstrated[rows]

    def _interventions(self, episode: Episode) -> NDArray[np.bool_]:
        """The steps that enter the demo buffer. A demo that failed is the operator's throughout, and no example."""
        counts = self._takeovers_are_demos and episode.info.purpose != "demo"
        return episode.takeovers if counts else np.full(episode.info.steps, False)

    def _label(self, steps: Rows, episode: Episode, demonstrated: NDArray[np.bool_]) -> None:
        grips = read_grips(episode)
        if self._options.hindsight:
            labels = read_hindsight(episode, grips, demonstrated, self._options.force_limit)
            self._to_goal[steps], due = labels.offsets.reshape(len(steps), -1), labels.due
            self._imitated[steps], self._force[steps] = labels.imitated, labels.force
            self._example[steps], self._demonstrated[steps] = labels.example, labels.demonstrated
        else:
            self._to_goal[steps], due = offsets_to_key_poses(episode, grips), grips.due
            self._imitated[steps], self._force[steps] = demonstrated, np.nan
            self._example[steps], self._demonstrated[steps] = self._action[steps], demonstrated
        self._grips[steps] = np.stack([grips.choice, grips.toggles, due], axis=-1)

    def _extra(self, episode_id: str, episode: Episode, name: str, wanted: bool) -> NDArray:
        if wanted and name not in episode.extras:
            raise DataError(f"Episode {episode_id} lacks '{name}', which this agent learns from.")
        return episode.extras[name] if wanted else np.empty((episode.info.steps + 1, 0))

    def _allocate(self, count: int) -> Rows:
        if len(self._free) < count:
            self._evict_for(count)
        rows, self._free = self._free[:count].copy(), self._free[count:]
        return rows

    def _evict_for(self, count: int) -> None:
        capacity = self._frames.capacity
        needed = count + sum(len(entry.rows) for entry in self._entries.values() if entry.is_demo)
        if needed > capacity:
            raise DataError(
                f"Replay has room for {capacity} observations, and the demos with this episode have {needed}. "
                "Raise agent.replay_bytes or agent.replay_capacity, whichever is the limit."
            )
        if not self._has_evicted:
            self._has_evicted = True
            _log.info(
                "Replay is full at %d observations (agent.replay_bytes, agent.replay_capacity). From now on the "
                "oldest training episodes leave it. Demos stay, and so does every episode's file.",
                capacity,
            )
        while len(self._free) < count:
            self.remove(next(key for key, entry in self._entries.items() if not entry.is_demo))

    def _current_buffers(self) -> _Buffers:
        if self._buffers is None:
            entries, options = self._entries.values(), self._options
            demo = [replace(entry.steps, rows=entry.demo_rows) for entry in entries]
            online = [entry.steps for entry in entries if options.pooled or not entry.is_demo]
            worked = [replace(entry.steps, rows=entry.worked_rows) for entry in entries]
            pool = partial(Pool, temperature=options.return_temperature, old_share=options.old_share)
            corrected = not options.residual and any(len(entry.demo_rows) for entry in entries if not entry.is_demo)
            self._buffers = _Buffers(pool(demo), pool(online), pool(worked), corrected)
        return self._buffers
