"""Takes the tools back along the path by which they came, the only one that is known to be free."""

from collections.abc import Callable, Generator, Sequence

import numpy as np

from robot_rl.control.motion_checks import apart
from robot_rl.core.pose import Pose, limit_norm
from robot_rl.core.protocols import Robot
from robot_rl.core.spec import ActionScale, Spec
from robot_rl.core.state import Command, Placement

Waypoint = Sequence[Placement]
"""One for each arm."""

_NEAR, _NEAR_ENOUGH = (0.003, 0.05), (0.006, 0.1)  # m, rad
_GAIN, _PULL = 2.0, 0.5  # for each unit of the way left, and at most this share of a full action
_STUCK_SECONDS = 0.5  # after which it pulls twice as hard, to overcome the joints' friction
_WAYPOINT_SECONDS, _GRIPPER_SECONDS = 2.0, 0.8
_CLOSED_BY, _STILL_OPEN = 0.1, 0.05  # of the stroke


class BackOut:
    """Fingers that closed on the way open again where they did, so a part is put back and never dropped."""

    def __init__(self, robot: Robot, spec: Spec, speed_scale: float, called_off: Callable[[], bool]) -> None:
        self._robot, self._spec, self._speed_scale, self._called_off = robot, spec, speed_scale, called_off
        self._scales = [arm.action_scale for arm, _ in spec.layout]

    def along(self, path: Sequence[Waypoint]) -> Generator[None, None, bool]:
        """From the last waypoint to the first. It yields after each command, and returns whether it got there."""
        grasps = [_grasp_at(path, arm) for arm in range(len(self._scales))]
        place = len(path) - 1
        for stop in sorted({0, *(grasp for grasp in grasps if grasp is not None)}, reverse=True):
            while place > stop:
                place = _earliest_near(path, stop, place)
                if not (yield from self._reach(path[place])):
                    return False
            openings = [1.0 if grasp == stop else None for grasp in grasps]
            for _ in range(round(_GRIPPER_SECONDS * self._spec.rate_hz) if any(openings) else 0):
                if self._called_off():
                    return False
                yield from self._command([each.pose for each in path[stop]], openings)
        return True

    def _reach(self, waypoint: Waypoint) -> Generator[None, None, bool]:
        goals = [each.pose for each in waypoint]
        for step in range(round(_WAYPOINT_SECONDS * self._spec.rate_hz / self._speed_scale)):
            poses = [self._robot.sense(arm)[0] for arm in range(len(goals))]
            seconds = step * self._spec.period * self._speed_scale
            # The tool may have got there under a push, against a surface that it now only touches.
            near = _NEAR if seconds < 2 * _STUCK_SECONDS else _NEAR_ENOUGH
            if not any(apart(pose, goal, near) for pose, goal in zip(poses, goals, strict=True)):
                return True
            if self._called_off():
                return False
            effort = 1 if seconds < _STUCK_SECONDS else 2
            targets = [_towards(*each, effort) for each in zip(poses, goals, self._scales, strict=True)]
            yield from self._command(targets, [None] * len(goals))
        return False

    def _command(self, targets: Sequence[Pose], openings: Sequence[float | None]) -> Generator[None, None, None]:
        self._robot.command(*(Command(*each, np.zeros(6)) for each in zip(targets, openings, strict=True)))
        yield
        self._robot.read()


def _towards(pose: Pose, goal: Pose, scale: ActionScale, effort: float) -> Pose:
    way = _GAIN * pose.offset_to(goal)
    shift, turn = limit_norm(way[:3], _PULL * scale.translation), limit_norm(way[3:], _PULL * scale.rotation)
    return pose.moved(effort * np.concatenate([shift, turn]))


def _earliest_near(path: Sequence[Waypoint], first: int, place: int) -> int:
    """The waypoint to go to from `place`. Loops are cut out, and with them whatever the policy did in vain."""
    for earlier in range(first, place):
        if not any(apart(one.pose, other.pose, _NEAR) for one, other in zip(path[earlier], path[place], strict=True)):
            return earlier
    return place - 1


def _grasp_at(path: Sequence[Waypoint], arm: int) -> int | None:
    """The last waypoint at which this arm's fingers were as open as at the start, if they are now closed."""
    openings = [waypoint[arm].opening or 0.0 for waypoint in path]
    if openings[-1] > openings[0] - _CLOSED_BY:
        return None
    return max(place for place, opening in enumerate(openings) if opening >= openings[0] - _STILL_OPEN)
