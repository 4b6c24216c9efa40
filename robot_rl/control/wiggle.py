"""Frees a tool that a contact holds up during a reset."""

import math

import numpy as np

from robot_rl.control.reset_legs import Leg, describe_force
from robot_rl.core.errors import RobotError
from robot_rl.core.pose import Array, Pose, limit_norm, norm

CONTACT_FORCE = 3.0  # N: less may be a real sensor's drift
_MIN_PROGRESS, _LEVER = 0.001, 0.1  # m; m for each rad, so that turning counts as progress
_FIRST_PATIENCE, _PATIENCE = 1.0, 0.4  # s without progress before a leg's first wiggle, and before the others
_STROKE_SECONDS, _RAMP_SECONDS = 0.4, 0.3  # a stroke's target glides, so that the tool meets things gently
_BACK, _ASIDE, _ONWARD, _TWIST = 0.004, 0.008, 0.008, 0.03  # m, m, m, rad
_FORCE_SHARE = 0.75  # of the limit: the rest is for the damper and for impacts


class Wiggler:
    """Each wiggle backs off and to one side, with a twist about the tool's axis, and then tries to go on from there.

    The sides take turns, so that four wiggles go round whatever edge the tool has caught on.
    """

    def __init__(self, count: int, max_force: float, stiffness: float) -> None:
        """A reset has `count` wiggles in all. Their spring, of `stiffness` (N/m), pulls with less than `max_force`."""
        self._count, self._used = count, 0
        self._max_lead = _FORCE_SHARE * max_force / stiffness
        self._leg: Leg | None = None
        self._best, self._due = math.inf, math.inf
        self._strokes: list[tuple[float, Pose, Array]] = []

    def target(self, leg: Leg, pose: Pose, force: Array, now: float) -> Pose | None:
        """The pose to ask for during a wiggle, else None. `force` (3,) acts on the tool, in base axes.

        Raises `RobotError` if the tool is stuck and no wiggle is left.
        """
        to_goal = pose.offset_to(leg.goal)
        left = norm(to_goal[:3]) + _LEVER * norm(to_goal[3:])
        if leg is not self._leg:
            self._leg, self._best, self._strokes = leg, math.inf, []
        if self._strokes and now >= self._strokes[0][0] + _STROKE_SECONDS:
            del self._strokes[0]
            self._best, self._due = left, now + _PATIENCE
            leg.resume()
        if not self._strokes:
            if left < self._best - _MIN_PROGRESS:
                self._best, self._due = left, now + _FIRST_PATIENCE
            if now < self._due or norm(force) < CONTACT_FORCE:
                return None
            if self._used == self._count:
                raise RobotError(
                    f"The reset is stuck {norm(to_goal[:3]) * 1000:.0f} mm from {leg.name}: after {self._used} wiggles "
                    f"{describe_force(force)}. Free the tool, or lead it round with task.reset.steps."
                )
            self._strokes = self._plan(pose, to_goal[:3], force / norm(force), now)
            self._used += 1
        began, origin, offset = self._strokes[0]
        stroke = origin.moved(offset * min(1.0, (now - began) / _RAMP_SECONDS))
        return Pose(pose.position + limit_norm(stroke.position - pose.position, self._max_lead), stroke.quaternion)

    def _plan(self, pose: Pose, to_goal: Array, away: Array, now: float) -> list[tuple[float, Pose, Array]]:
        """Two strokes, each as its time, its origin and its (6,) offset from there."""
        onward = limit_norm(to_goal, _ONWARD)
        across = np.cross(away, np.eye(3)[np.abs(away).argmin()])
        across /= norm(across)
        sign = -1 if self._used % 2 else 1
        aside = sign * _ASIDE * (np.cross(away, across) if self._used // 2 % 2 else across)
        twist = sign * _TWIST * pose.rotation[:, 2]
        out, on = np.concatenate([aside + _BACK * away, twist]), np.concatenate([onward - _BACK * away, -twist])
        return [(now, pose, out), (now + _STROKE_SECONDS, pose.moved(out), on)]
