"""Finds what happened in an episode: grasps and releases, contacts, turning points, and pauses."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from robot_rl.core.episode import PEAK_FORCES, Episode
from robot_rl.core.spec import STATE, ArmSpec, Columns
from robot_rl.data.replay.grips import CLOSE, Grips

Steps = NDArray[np.int64]
# Lengths are in full actions, so that they follow the task's scale.
_PLACE = 0.15  # a tool that stays within this has not gone anywhere
_CARRY = 2.0  # a grasp that is let go nearer than this to where it was made carried nothing
_TURN_LEG, _TURN_COSINE = 0.7, -0.3
_EMPTY_HAND = 0.01  # of the stroke
_FINGERS_MOVING = 0.02  # of the stroke, in a step
_CONTACT = 5.0  # N above the force at the start
_IDLE_ACTION, _IDLE_CHANGE = 1e-3, 0.02


@dataclass(frozen=True)
class Press:
    """A press of a gripper's button at `step`. Its fingers come to rest at the observation `settled`."""

    gripper: int
    step: int
    settled: int
    closes: bool
    lasts: bool
    """False for a grasp that missed and was tried again, and for the release between the two."""


def tool_path(episode: Episode) -> NDArray:
    """(T + 1, 3 for each arm): the positions, in full actions. A Gymnasium environment's is the sum of its actions."""
    spec, states = episode.info.spec, episode.observations[STATE]
    if spec.outside:
        moves = episode.actions[:, spec.motion_columns]
        return np.vstack([np.zeros(moves.shape[1]), moves.cumsum(0)])
    return np.hstack([_positions(states, arm, columns) for arm, columns in spec.layout])


def presses(episode: Episode, grips: Grips) -> list[Press]:
    """Every press that changed what a gripper was told, in order."""
    spec, states, found = episode.info.spec, episode.observations[STATE], []
    if spec.outside:
        return _gym_presses(episode)
    for gripper, (arm, columns) in enumerate(each for each in spec.layout if each[0].gripper):
        opening, positions = states[:, columns.opening], _positions(states, arm, columns)
        steps = np.flatnonzero(grips.toggles[:, gripper]).tolist()
        closes = grips.choice[:, gripper] == CLOSE
        undone = _undone(steps, closes, positions, empty=opening < _EMPTY_HAND)
        found += [Press(gripper, step, _settled(opening, step), closes[step], step not in undone) for step in steps]
    return sorted(found, key=lambda press: press.step)


def forces(episode: Episode) -> NDArray:
    """(T,): each step's largest force on any tool, in N. NaN where none was measured."""
    info, states = episode.info, episode.observations[STATE]
    if info.spec.outside or info.lacks("wrench"):
        return np.full(info.steps, np.nan)
    if PEAK_FORCES in episode.extras:
        return episode.extras[PEAK_FORCES]
    return np.max([np.linalg.norm(states[1:, columns.force], axis=1) for _, columns in info.spec.layout], axis=0)


def contacts(episode: Episode) -> Steps:
    """The observations at which a tool begins to press on something."""
    states, found = episode.observations[STATE], np.zeros(episode.info.steps, bool)
    for _, columns in episode.info.spec.layout:
        pressing = np.linalg.norm(states[:, columns.force] - states[0, columns.force], axis=1) > _CONTACT
        found |= pressing[1:] & ~pressing[:-1]
    return np.flatnonzero(found) + 1


def turning_points(path: NDArray) -> Steps:
    """The observations at which a `tool_path` doubles back, as it does on a button that is too light to feel."""
    cosines = np.ones(len(path))
    for step, here in enumerate(path):
        far = np.flatnonzero(np.linalg.norm(path - here, axis=1) > _TURN_LEG)
        if len(far) and far[0] < step < far[-1]:
            came, goes = here - path[far[far < step][-1]], path[far[far > step][0]] - here
            cosines[step] = came @ goes / np.linalg.norm(came) / np.linalg.norm(goes)
    sharpest = (cosines <= np.roll(cosines, 1)) & (cosines <= np.roll(cosines, -1))
    return np.flatnonzero(sharpest & (cosines < _TURN_COSINE))


def departures(episode: Episode, presses: list[Press]) -> Steps:
    """(T,): for each step, the first from it on that left its place: itself, unless it is part of a pause or a stall.

    To press a gripper's button or to wait for its fingers is to leave, and so is to end an intervention or the episode.
    """
    spec, states, steps = episode.info.spec, episode.observations[STATE], episode.info.steps
    leaves = np.isin(np.arange(steps), [steps - 1, *(press.step for press in presses)])
    leaves[:-1] |= episode.takeovers[:-1] & ~episode.takeovers[1:]
    idle = np.abs(episode.actions[:, spec.motion_columns]).max(axis=1) < _IDLE_ACTION
    if spec.outside:
        changes = np.abs(np.diff(states, axis=0)) > _IDLE_CHANGE * np.ptp(states, axis=0)
        moving = np.flatnonzero(leaves | ~idle | changes.any(axis=1))
        return moving[moving.searchsorted(np.arange(steps))]
    openings = [columns.opening for _, columns in spec.layout if columns.opening is not None]
    leaves |= (np.abs(np.diff(states[:, openings], axis=0)) > _FINGERS_MOVING).any(axis=1)
    places = np.hstack([_pose_in_actions(states, arm, columns) for arm, columns in spec.layout])
    found = np.empty(steps, np.int64)
    for step in range(steps):
        away = np.linalg.norm(places[step + 1 :] - places[step], axis=1) > _PLACE
        found[step] = step + np.argmax(leaves[step:] | (away & ~idle[step:]))
    return found


def _pose_in_actions(states: NDArray, arm: ArmSpec, columns: Columns) -> NDArray:
    return states[:, columns.pose] / np.repeat([arm.action_scale.translation, arm.action_scale.rotation], 3)


def _positions(states: NDArray, arm: ArmSpec, columns: Columns) -> NDArray:
    return states[:, columns.pose][:, :3] / arm.action_scale.translation


def _undone(steps: list[int], closes: NDArray[np.bool_], positions: NDArray, empty: NDArray[np.bool_]) -> set[int]:
    """Of one gripper's presses, the grasps that missed and were tried again, and the releases after them."""
    undone = set()
    for grasp, release in pairwise(steps[:-1]):
        carried = np.linalg.norm(positions[release] - positions[grasp]) > _CARRY
        if closes[grasp] and (not carried or empty[release]):
            undone |= {grasp, release}
    return undone


def _settled(opening: NDArray, press: int) -> int:
    """The first observation after a press at which the fingers have moved, and stopped again."""
    moving = np.abs(np.diff(opening[press:])) > _FINGERS_MOVING
    stops = np.flatnonzero(moving[:-1] & ~moving[1:])
    return press + int(stops[0]) + 1 if len(stops) else len(opening) - 1 if moving.any() else press


def _gym_presses(episode: Episode) -> list[Press]:
    """The steps at which the gripper's value crosses from one end of its range to the other. The first closes."""
    if not episode.info.spec.ends_with_gripper:
        return []
    values = episode.actions[:, -1]
    low, high = values.min(), values.max()
    # The middle of the range belongs to neither end, so that noise does not count as presses.
    ends = (values > low + 0.65 * (high - low)).astype(int) - (values < low + 0.35 * (high - low))
    decided = np.flatnonzero(ends)
    steps = decided[1:][np.diff(ends[decided]) != 0].tolist()
    closes = np.isin(np.arange(len(values)), steps[::2])
    undone = _undone(steps, closes, tool_path(episode), empty=np.zeros_like(closes))
    return [Press(0, step, step, closes[step], step not in undone) for step in steps]
