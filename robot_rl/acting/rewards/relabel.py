"""Judges a stored episode again."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from robot_rl.acting.recorder import settle
from robot_rl.acting.rewards.settings import MAX_FRAMES
from robot_rl.core.episode import SENSOR, Ending, Episode
from robot_rl.core.pose import Pose
from robot_rl.core.protocols import Reward
from robot_rl.core.spec import STATE
from robot_rl.core.state import ArmState, Reading


def readings(episode: Episode) -> list[Reading]:
    """The T + 1 readings behind the observations. The stored sensor is that of the episode's direction."""
    info, found = episode.info, []
    starts = [Pose.of(values[:3], values[3:]) for values in np.reshape(info.start_pose, (-1, 7))]
    starts = starts or [Pose.of((0, 0, 0))] * len(info.spec.arms)  # an import's may be unknown
    sensor = episode.extras.get(SENSOR, np.zeros(info.steps + 1, np.bool_)).tolist()
    for step, state in enumerate(episode.observations[STATE].astype(np.float64)):
        arms = []
        for (_, columns), start in zip(info.spec.layout, starts, strict=True):
            offset, twist, wrench = state[columns.pose.start :][:18].reshape(3, 6)
            opening = None if columns.opening is None else float(state[columns.opening])
            arms.append(ArmState(start.moved(start.to_parent_axes(offset)), twist, wrench, opening))
        images = {name: episode.observations[name][step] for name in info.spec.cameras}
        stamp = float(episode.timestamps[step])
        found.append(Reading(stamp, arms, images, success=sensor[step], peak_force=0.0, undone=sensor[step]))
    return found


def relabel(episode: Episode, reward: Reward) -> Episode:
    """The episode as `reward` would have paid it, cut at its new success. The operator's verdict stands."""
    info, (first, *others) = episode.info, readings(episode)
    reward.begin(first)
    rewards, success = [], False
    for reading in others:
        paid, success = reward.step(reading)
        rewards.append(0.0 if success else paid)
        if success:
            break
    if info.ending == "failure":
        return _ended(episode, "failure", rewards + [0.0] * (info.steps - len(rewards)))
    if info.success and not success:
        # It was stopped at its first success, so it lacks the further frames that the new reward may ask for.
        success = info.by_operator or any(reward.step(others[-1])[1] for _ in range(MAX_FRAMES))
    return _ended(episode, "success" if success else "timeout" if info.success else info.ending, rewards)


def as_failure(episode: Episode) -> Episode:
    """A false success, without the reward of its last step."""
    return _by_operator(_ended(episode, "failure", [*episode.rewards[:-1], 0.0]))


def as_success(episode: Episode) -> Episode:
    """A success that the reward missed, paid at its last step."""
    return _by_operator(_ended(episode, "success", episode.rewards.tolist()))


def _by_operator(episode: Episode) -> Episode:
    return replace(episode, info=episode.info.model_copy(update={"by_operator": True}))


def _ended(episode: Episode, ending: Ending, rewards: list[float]) -> Episode:
    """Its first steps, one for each reward."""
    steps, dropped = len(rewards), episode.info.steps - len(rewards)

    def cut(array: NDArray) -> NDArray:
        return array[: len(array) - dropped]

    takeovers, timestamps = cut(episode.takeovers), cut(episode.timestamps)
    changes: dict[str, object] = {
        "steps": steps,
        "ending": ending,
        "takeover_steps": int(takeovers.sum()),
        "human_seconds": float(np.diff(timestamps)[takeovers].sum()),
    }
    if not takeovers.any():
        changes |= {"operators": [], "last_takeover_seconds": None}
    return Episode(
        episode.info.knowing("reward", "success").model_copy(update=changes),
        {name: cut(array) for name, array in episode.observations.items()},
        cut(episode.actions),
        settle(rewards, ending == "success"),
        takeovers,
        timestamps,
        {name: cut(array) for name, array in episode.extras.items()},
        {source: frames[: steps + 1] for source, frames in episode.videos.items()},
    )
