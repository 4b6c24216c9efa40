"""What an episode tells of each of its steps in hindsight."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from robot_rl.control.action import FULLY_OPEN, action_to_gripper
from robot_rl.core.episode import Episode
from robot_rl.core.spec import STATE
from robot_rl.core.state import pose_in

CLOSE, HOLD, OPEN = range(3)
"""A gripper's choices. Each is its value in an action, plus 1."""

_REACTION_SECONDS = 0.3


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
    shape, ahead = (episode.info.steps, len(grippers)), round(_REACTION_SECONDS * spec.rate_hz)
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


def ways_to_key_poses(episode: Episode, grips: Grips) -> NDArray:
    """(T, 6 for each arm): the offset from each step's tool to its next key pose, in that step's tool axes.

    The key poses of a successful episode are those of its lasting grasps and releases, and its last. Steps that lead to
    any other press get NaN, as do all steps of a failure. So do those that lead to a grasp of the policy's own: a
    sloppy grasp can succeed, and labels taken from it would drift away from the part, with the policy after them.

    A grasp of what another hand holds always counts, also for the attempts before it, which cannot have pushed the
    part away. The operator seldom gets to make that grasp, since the other hand lets go at once.
    """
    spec, steps, states = episode.info.spec, episode.info.steps, episode.observations[STATE]
    ways = np.full((steps, spec.pose_size), np.nan)
    if not episode.info.success:
        return ways
    # For each step that ends a stage: the step whose pose is its goal, or None.
    goals: dict[int, int | None] = {steps: steps}
    closed = np.array([states[:, columns.opening] <= FULLY_OPEN for arm, columns in spec.layout if arm.gripper])
    for gripper, (choices, toggles) in enumerate(zip(grips.choice.T, grips.toggles.T, strict=True)):
        presses = np.flatnonzero(toggles).tolist()
        # A last release ends a carry, whose grasp lasted too.
        lasting = presses[-2:] if presses and choices[presses[-1]] == OPEN else presses[-1:]
        goals |= dict.fromkeys(presses)
        for press in lasting:
            # A person presses early, and goes on aiming while the fingers close.
            aimed = min(steps, press + round(_REACTION_SECONDS * spec.rate_hz))
            if choices[press] == OPEN:
                goals[press] = press
            elif np.delete(closed[:, press], gripper).any():
                goals |= {attempt: aimed for attempt in presses if attempt <= press}
            elif episode.info.purpose == "demo" or episode.takeovers[press]:
                goals[press] = aimed
    for index, (_, columns) in enumerate(spec.layout):
        poses = [pose_in(state[columns.pose]) for state in states]
        for step, pose in enumerate(poses[:-1]):
            if (goal := goals[min(end for end in goals if end >= step)]) is not None:
                ways[step, 6 * index : 6 * index + 6] = pose.to_own_axes(pose.offset_to(poses[goal]))
    return ways
