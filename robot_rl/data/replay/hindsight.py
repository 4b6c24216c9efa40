"""Labels that any finished episode gives for each of its steps: where the tool went on to, and what to imitate."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from robot_rl.core.episode import Episode
from robot_rl.core.spec import STATE
from robot_rl.data.replay import events
from robot_rl.data.replay.events import Press, Steps
from robot_rl.data.replay.grips import CLOSE, HOLD, OPEN, Grips
from robot_rl.data.replay.options import HORIZONS

_AIM = 0.25  # in full actions: a press is due from this near to where it came
_FORCE_STEPS = 3
_UNKNOWN = -1


@dataclass(frozen=True)
class Hindsight:
    """The labels of an episode's T steps."""

    offsets: NDArray
    """(T, `LANDMARKS`, P): to the end, the next grip, the next contact or turn, and the tool's later places.

    For arms they are 6 numbers for each, in m and rad along the step's tool axes. For a Gymnasium environment they are
    differences of its state. NaN where the episode does not tell.
    """
    imitated: NDArray[np.bool_]
    """Whether the example is one to clone."""
    demonstrated: NDArray[np.bool_]
    """Whether it is the operator's."""
    example: NDArray
    """(T, axes): the action that left the step's place. So a pause or a stall teaches what ended it."""
    due: NDArray[np.int64]
    """(T, grippers): the choice to clone. A press is due at every step at its place, or a clone would never press."""
    force: NDArray
    """The largest force of this step and the next few, in N. NaN if none was measured."""


def read_hindsight(episode: Episode, grips: Grips, demonstrated: NDArray[np.bool_], max_force: float) -> Hindsight:
    """`demonstrated` (T,) marks the operator's steps. The policy's count too where they led to success unaided."""
    info, path, presses = episode.info, events.tool_path(episode), events.presses(episode, grips)
    completed = info.success or (info.purpose == "demo" and bool(demonstrated.all()))
    forces = events.forces(episode)
    force = sliding_window_view(np.pad(forces, (0, _FORCE_STEPS - 1), mode="edge"), _FORCE_STEPS).max(axis=1)
    after_last_help = np.arange(info.steps) > np.flatnonzero(episode.takeovers).max(initial=-1)
    sound = demonstrated | (after_last_help & info.success)

    last, span_ends = info.steps if completed else _UNKNOWN, _span_ends(sound)
    lasting = [press for press in presses if press.lasts and completed]
    to_grip = _next([press.step for press in lasting], [_key_step(press) for press in lasting], last, info.steps)
    touches = np.union1d(events.contacts(episode), events.turning_points(path))
    to_touch = _next(touches - 1, touches, last, info.steps)
    landmarks = [np.full(info.steps, last), to_grip, np.where(to_touch <= span_ends, to_touch, _UNKNOWN)]
    travelled = np.append(0, np.linalg.norm(np.diff(path, axis=0), axis=1).cumsum())
    for horizon in HORIZONS:
        later = travelled.searchsorted(travelled[:-1] + horizon)
        later = np.where(later > info.steps, last, later)
        landmarks.append(np.where(later <= span_ends, later, _UNKNOWN))

    due = _due_choices(episode, path, presses)
    departures = events.departures(episode, presses)
    too_hard = ~demonstrated & (force > max_force)
    offsets = np.stack([_offsets(episode, steps) for steps in landmarks], axis=1)
    example = episode.actions[departures][:, info.spec.axis_columns]
    return Hindsight(offsets, (sound & ~too_hard)[departures], demonstrated[departures], example, due, force)


def _key_step(press: Press) -> int:
    """A person presses early, and goes on aiming while the fingers close."""
    return press.settled if press.closes else press.step


def _next(until: list[int] | Steps, targets: list[int] | Steps, otherwise: int, steps: int) -> Steps:
    """(T,): for each step, the first of the `targets` whose step `until` has not passed."""
    return np.array([*targets, otherwise], np.int64)[np.searchsorted(until, np.arange(steps))]


def _span_ends(sound: NDArray[np.bool_]) -> Steps:
    """(T,): the last observation that each step reaches through sound steps alone."""
    breaks = np.flatnonzero(~sound)
    return _next(breaks, breaks, len(sound), len(sound))


def _offsets(episode: Episode, targets: Steps) -> NDArray:
    spec, states = episode.info.spec, episode.observations[STATE].astype(np.float64)
    now, then, parts = states[:-1], states[targets], []
    for _, columns in spec.layout:
        here, there = now[:, columns.pose], then[:, columns.pose]
        to_tool = Rotation.from_rotvec(here[:, 3:]).inv()
        parts += [to_tool.apply(there[:, :3] - here[:, :3]), (to_tool * Rotation.from_rotvec(there[:, 3:])).as_rotvec()]
    return np.where(targets[:, None] == _UNKNOWN, np.nan, np.hstack(parts or [then - now]))


def _due_choices(episode: Episode, path: NDArray, presses: list[Press]) -> NDArray[np.int64]:
    due = np.full((episode.info.steps, len(episode.info.spec.grip_columns)), HOLD)
    earliest = [0] * due.shape[1]
    for press in presses if due.shape[1] else ():
        first = press.step
        while first > earliest[press.gripper] and np.linalg.norm(path[first - 1] - path[press.step]) < _AIM:
            first -= 1
        if press.lasts or not press.closes:  # to let go of a bad grasp is right too
            # The step after it looks the same, since the fingers have hardly begun to move.
            due[first : press.step + 2, press.gripper] = CLOSE if press.closes else OPEN
        # One hand may let go only once the other holds.
        earliest = [press.step + 1 if gripper == press.gripper else press.settled for gripper in range(len(earliest))]
    return due
