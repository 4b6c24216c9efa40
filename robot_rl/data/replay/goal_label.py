"""The one label of `agent.network.predict_goal`: the offset to where the episode next grasped, let go or ended."""

import numpy as np
from numpy.typing import NDArray

from robot_rl.control.action import FULLY_OPEN
from robot_rl.core.episode import Episode
from robot_rl.core.spec import STATE
from robot_rl.core.state import pose_in
from robot_rl.data.replay import events
from robot_rl.data.replay.grips import OPEN, REACTION_SECONDS, Grips


def offsets_to_key_poses(episode: Episode, grips: Grips) -> NDArray:
    """(T, 6 for each arm): the offset from each step's tool to its next key pose, in that step's tool axes.

    The key poses of a successful episode are those of its lasting grasps and releases, and its last. Steps that lead to
    any other press get NaN, as do all steps of a failure. So do those that lead to a grasp of the policy's own: a
    sloppy grasp can succeed, and labels taken from it would drift away from the part, with the policy after them.

    A grasp of what another hand holds always counts, also for the attempts before it, which cannot have pushed the
    part away. The operator seldom gets to make that grasp, since the other hand lets go at once.
    """
    spec, steps, states = episode.info.spec, episode.info.steps, episode.observations[STATE]
    offsets = np.full((steps, spec.pose_size), np.nan)
    if not episode.info.success:
        return offsets
    # For each step that ends a stage: the step whose pose is its goal, or None.
    goals: dict[int, int | None] = {steps: steps}
    closed = np.array([states[:, columns.opening] <= FULLY_OPEN for arm, columns in spec.layout if arm.gripper])
    for gripper, (choices, toggles) in enumerate(zip(grips.choice.T, grips.toggles.T, strict=True)):
        presses = np.flatnonzero(toggles).tolist()
        lasting = [press.step for press in events.presses(episode, grips) if press.gripper == gripper and press.lasts]
        goals |= dict.fromkeys(presses)
        for press in lasting:
            # A person presses early, and goes on aiming while the fingers close.
            aimed = min(steps, press + round(REACTION_SECONDS * spec.rate_hz))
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
                offsets[step, 6 * index : 6 * index + 6] = pose.to_own_axes(pose.offset_to(poses[goal]))
    return offsets
