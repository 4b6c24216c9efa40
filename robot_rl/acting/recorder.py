"""Collects an environment's steps into an `Episode`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from robot_rl.core.episode import JOINTS, PEAK_FORCES, PRIVILEGED, SENSOR, Ending, Episode, EpisodeInfo
from robot_rl.core.state import Observation


def settle(rewards: Sequence[float], success: bool) -> NDArray[np.float32]:
    """A success pays, at its last step, whatever the stages before it left of 1."""
    settled = np.array(rewards, np.float32)
    if success:
        settled[-1] = 1 - settled[:-1].sum()
    return settled


class Recorder:
    """One episode under way."""

    def __init__(self, observation: Observation, info: dict[str, Any], dense: bool = False) -> None:
        self._first, self._dense = info, dense
        self.observations = [observation]
        self._steps: list[dict[str, Any]] = []
        self._rewards: list[float] = []
        self._last_takeover: float | None = None

    def __len__(self) -> int:
        return len(self._steps)

    @property
    def info(self) -> dict[str, Any]:
        """That of the last observation."""
        return self._steps[-1] if self._steps else self._first

    def add(self, observation: Observation, reward: float, info: dict[str, Any], robot_seconds: float) -> None:
        """Take the outcome of `Environment.step`, which ended at the run's `robot_seconds`."""
        self.observations.append(observation)
        self._rewards.append(reward)
        self._steps.append(info)
        if info["takeover"]:
            self._last_takeover = robot_seconds

    def excerpt(self, start: int, stop: int, **labels: Any) -> Episode:
        """Those steps as an episode that was cut short, without its videos."""
        first = self._steps[start - 1] if start else self._first
        part = Recorder(self.observations[start], first | {"full_frames": {}}, self._dense)
        part.observations = self.observations[start : stop + 1]
        part._steps, part._rewards = self._steps[start:stop], self._rewards[start:stop]
        return part.finish("interrupted", **labels)

    def finish(self, ending: Ending, **labels: Any) -> Episode:
        """`labels` are the fields of `EpisodeInfo` that the steps cannot tell."""

        def column(name: str, dtype: type = np.float64) -> np.ndarray:
            return np.array([step[name] for step in self._steps], dtype)

        takeovers, rewards = column("takeover", np.bool_), np.array(self._rewards, np.float32)
        rewarded = bool(self._steps[-1]["success"])
        if not self._dense:  # the operator's verdict outranks every source
            rewards = settle([*rewards[:-1], 0.0 if rewarded else rewards[-1]], ending == "success")
        extras = {name: column(name) for name in ("commanded_at", "stick_moved_at")}
        extras[PEAK_FORCES] = column("peak_force", np.float32)
        for name, dtype in ((SENSOR, np.bool_), (PRIVILEGED, np.float32)):
            if name in self._first:
                extras[name] = np.array([step[name] for step in (self._first, *self._steps)], dtype)
        joints = [step["joints"] for step in (self._first, *self._steps)]
        for name in set(joints[0]).intersection(*joints):
            extras[JOINTS + name] = np.array([each[name] for each in joints], np.float32)
        # Only a person or the twin's scene fails an arm's episode. A Gymnasium environment fails its own.
        judged = (ending == "failure" and not self._steps[-1].get("failed")) or (ending == "success" and not rewarded)
        timestamps = np.concatenate([[self._first["stamp"]], column("stamp")])
        info = EpisodeInfo(
            start_pose=self._first["pose"],
            steps=len(self),
            ending=ending,
            operators=sorted({step["operator"] for step in self._steps if step["takeover"]}),
            takeover_steps=int(takeovers.sum()),
            human_seconds=float(np.diff(timestamps)[takeovers].sum()),
            last_takeover_seconds=self._last_takeover,
            peak_force=float(column("peak_force").max()),
            collided=self._steps[-1].get("collided"),
            total_reward=float(rewards.sum()) if self._dense else None,
            by_operator=judged and not labels["spec"].outside,
            **labels,
        )
        return Episode(
            info,
            {name: np.stack([each[name] for each in self.observations]) for name in self.observations[0]},
            column("action", np.float32),
            rewards,
            takeovers,
            timestamps,
            extras,
            {
                source: [step["full_frames"][source] for step in (self._first, *self._steps)]
                for source in self._first["full_frames"]
            },
        )
