"""DSRL (Wagenmaker et al., 2025): SAC whose action is the input noise of a frozen flow or diffusion policy.

Its observation is that policy's own features, and its step is one chunk.
"""

import numpy as np

from robot_rl.core.episode import PLANNED_AT, STEERING_FEATURES, STEERING_NOISE, Episode
from robot_rl.core.spec import STATE, Spec
from robot_rl.learning.learner import Learner


def as_decisions(episode: Episode, spec: Spec) -> Episode | None:
    """An episode of `spec` with a step for each chunk; None if there is none to learn from.

    No noise makes the operator's actions, so an intervention ends it, as a failure.
    """
    info = episode.info
    end = int(episode.takeovers.argmax()) if info.takeover_steps else info.steps
    starts = episode.extras.get(PLANNED_AT, np.empty(0, np.int64))
    starts, terminal = starts[starts < end], info.terminal or bool(info.takeover_steps)
    # After a time-out the last chunk has no features to follow it, and serves as the last observation itself.
    if (steps := len(starts) if terminal else len(starts) - 1) < 1:
        return None
    rewards = np.append(0, episode.rewards.cumsum())[np.append(starts, end)]
    rows = np.arange(steps + 1).clip(max=len(starts) - 1)
    changes = {"spec": spec, "steps": steps, "start_pose": [], "takeover_steps": 0}
    return Episode(
        info.model_copy(update=changes | ({"ending": "failure"} if info.takeover_steps else {})),
        {STATE: episode.extras[STEERING_FEATURES][rows]},
        episode.extras[STEERING_NOISE][:steps],
        np.diff(rewards)[:steps].astype(np.float32),
        np.zeros(steps, np.bool_),
        episode.timestamps[starts[rows]],
    )


class SteeringLearner(Learner):
    """It takes and stores the arm's episodes, and learns from their decisions."""

    def _add_to_replay(self, episode_id: str, episode: Episode) -> None:
        if decisions := as_decisions(episode, self._settings.network.own_spec(self._spec)):
            super()._add_to_replay(episode_id, decisions)
