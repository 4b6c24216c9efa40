"""What an episode's actions told its grippers."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from robot_rl.control.action import FULLY_OPEN, action_to_gripper
from robot_rl.core.episode import Episode
from robot_rl.core.spec import STATE

CLOSE, HOLD, OPEN = range(3)
"""A gripper's choices. Each is its value in an action, plus 1."""

REACTION_SECONDS = 0.3
"""Of the goal label's agents. The hindsight labels go by the place of a press, and by the fingers' motion."""


@dataclass(frozen=True)
class Grips:
    """Each (T, grippers)."""

    choice: NDArray[np.int64]
    toggles: NDArray[np.bool_]
    """Whether the choice changed what the gripper was last told."""
    due: NDArray[np.int64]
    """The toggle that came within a person's reaction time, or else `HOLD`.

    A press is one step among several at the same place, so cloning the choices themselves would never press.
    """


def read_grips(episode: Episode) -> Grips:
    spec = episode.info.spec
    grippers = [columns for arm, columns in spec.layout if arm.gripper]
    shape, ahead = (episode.info.steps, len(grippers)), round(REACTION_SECONDS * spec.rate_hz)
    grips = Grips(np.full(shape, HOLD), np.zeros(shape, bool), np.full(shape, HOLD))
    for index, columns in enumerate(grippers):
        told = OPEN if episode.observations[STATE][0, columns.opening] > FULLY_OPEN else CLOSE
        earliest = 0
        for step, value in enumerate(episode.actions[:, columns.grip]):
            if (opening := action_to_gripper(value)) is None:
                continue
            choice = grips.choice[step, index] = OPEN if opening else CLOSE
            if choice != told:
                grips.toggles[step, index], grips.due[max(earliest, step - ahead) : step + 1, index] = True, choice
                told, earliest = choice, step + 1
    return grips
