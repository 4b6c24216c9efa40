"""The straight stretches of which a reset's path consists."""

import math
from abc import ABC, abstractmethod

import numpy as np

from robot_rl.control.workspace import Workspace
from robot_rl.core.errors import RobotError
from robot_rl.core.pose import Array, Pose, norm
from robot_rl.core.state import ArmState

_ROTATION_TOLERANCE = 0.03  # rad
_SETTLED_SPEED = 0.015  # m/s
_PUSH_RATE = 0.05  # of the remaining distance, for each state at which the tool is stuck
_MAX_PUSH = np.repeat([0.005, 0.03], 3)  # m, rad
CLEARANCE = 0.02  # m below the start, from where the tool may move sideways
_RETREAT_SPEED = 0.05  # m/s: slow, so that a force builds up over many states
_OVERSHOOT = 0.005  # m asked beyond a retreat's end, since joint friction stops the tool short
_PROBE, _GRAZE = 0.001, 0.002  # m between the points of a retreat that are checked; m by which one may lie outside


class Leg(ABC):
    """Leads the tool to `goal`, which messages call `name`."""

    def __init__(self, name: str, goal: Pose) -> None:
        self.name, self.goal = name, goal

    @abstractmethod
    def done(self, arm: ArmState) -> bool: ...

    def target(self, arm: ArmState, now: float) -> Pose:
        """The pose to ask for."""
        return self.goal

    def check(self, force: Array) -> None:  # noqa: B027 - most legs leave force to the controller
        """Raise `RobotError` if the (3,) force on the tool, in base axes, is too much for this leg."""

    def resume(self) -> None:  # noqa: B027
        """Go on from wherever a wiggle has left the tool."""


class Rise(Leg):
    """Straight up, to nearly the height of the start."""

    def __init__(self, pose: Pose, start: Pose) -> None:
        super().__init__("the height of its start", pose.moved(pose.offset_to(start) * [0, 0, 1, 0, 0, 0]))

    def done(self, arm: ArmState) -> bool:
        return bool(self.goal.position[2] - arm.pose.position[2] < CLEARANCE)


class Move(Leg):
    """To a pose, until the tool rests within `tolerance` (m) of it, or only passes that near."""

    def __init__(self, name: str, goal: Pose, tolerance: float, rests: bool = True) -> None:
        super().__init__(name, goal)
        self._tolerance, self._rests, self._push = tolerance, rests, np.zeros(6)

    def done(self, arm: ArmState) -> bool:
        offset = arm.pose.offset_to(self.goal)
        settled = norm(offset[3:]) < _ROTATION_TOLERANCE and norm(arm.twist[:3]) < _SETTLED_SPEED
        return norm(offset[:3]) < self._tolerance and (settled or not self._rests)

    def target(self, arm: ArmState, now: float) -> Pose:
        """Joint friction stops the tool some millimetres short, so a tool that is stuck is asked a little further."""
        offset = arm.pose.offset_to(self.goal)
        if norm(arm.twist[:3]) < _SETTLED_SPEED and norm(offset[:3]) < CLEARANCE:
            self._push = (self._push + _PUSH_RATE * offset).clip(-_MAX_PUSH, _MAX_PUSH)
        return self.goal.moved(self._push)

    def resume(self) -> None:
        self._push = np.zeros(6)


class Retreat(Leg):
    """Slowly backwards along the tool's own axis, for `metres` or as far as the workspace allows."""

    def __init__(self, name: str, pose: Pose, metres: float, max_force: float, workspace: Workspace | None) -> None:
        self._from, self._back, self._max_force = pose, -pose.rotation[:, 2], max_force
        self._metres = min(metres, self._room(workspace, metres + _OVERSHOOT) - _OVERSHOOT) if workspace else metres
        super().__init__(f"the end of {name}", self._at(self._metres))
        self._began: tuple[float, float] | None = None

    def done(self, arm: ArmState) -> bool:
        return self._travelled(arm) >= self._metres

    def target(self, arm: ArmState, now: float) -> Pose:
        time, metres = self._began = self._began or (now, self._travelled(arm))
        return self._at(min(metres + _RETREAT_SPEED * (now - time), self._metres + _OVERSHOOT))

    def check(self, force: Array) -> None:
        # What the episode left pressing on the tool's tip only helps.
        resisting = force - self._back * max(0.0, float(force @ self._back))
        if norm(resisting) > self._max_force:
            raise RobotError(
                f"The retreat stopped before {self.name}: {describe_force(resisting)}, which is above "
                f"the {self._max_force:g} N of task.reset.max_force. Free the tool, or raise that limit."
            )

    def resume(self) -> None:
        self._began = None

    def _at(self, metres: float) -> Pose:
        return Pose(self._from.position + metres * self._back, self._from.quaternion)

    def _travelled(self, arm: ArmState) -> float:
        return float((arm.pose.position - self._from.position) @ self._back)

    def _room(self, workspace: Workspace, wanted: float) -> float:
        """How far the axis stays allowed. The tool may begin a little outside, or run along a face."""
        least = math.inf
        for metres in np.arange(0, wanted + 2 * _GRAZE, _PROBE).tolist():
            pose = self._at(metres)
            outside = workspace.excess(pose)[0] + workspace.intrusion(pose.position)
            least = min(least, outside)
            if outside > least + _GRAZE:
                return metres - _GRAZE - _PROBE
        return wanted


def describe_force(force: Array) -> str:
    """Words for a (3,) force on the tool, in base axes."""
    direction = (force / norm(force)).round(1) + 0.0  # no negative zeros
    return f"a force of {norm(force):.0f} N pushes the tool along {direction.tolist()} in the base frame"
