"""The places from which a policy was trained to begin."""

from collections.abc import Sequence

import numpy as np

from robot_rl.control.reset_settings import ResetSettings
from robot_rl.control.workspace import Workspace
from robot_rl.core.pose import Pose, norm
from robot_rl.core.state import Placement

_TURN_MARGIN, _OPENING_MARGIN = 0.06, 0.15  # rad; of the gripper's stroke
_UNSEEN = 0.1  # of the range: the starts that were seen are a sample, and the next may lie a little beyond
_RETRY_SHIFT = 0.003  # m on each axis


class Starts:
    """For one arm, a box in its workspace's coordinates: round the reset's start, and round those that were `seen`."""

    def __init__(self, workspace: Workspace, reset: ResetSettings, seen: Sequence[Placement] = ()) -> None:
        corners = [np.append(reset.position + sign * np.array(reset.jitter), np.zeros(3)) for sign in (-1, 1)]
        places = np.array([*corners, *(workspace.coordinates(start.pose) for start in seen)])
        self._workspace, self._low, self._high = workspace, places.min(0), places.max(0)
        self._margin = np.repeat([reset.tolerance, _TURN_MARGIN], 3) + _UNSEEN * (self._high - self._low)
        openings = [start.opening for start in seen if start.opening is not None]
        self._openings = (min(openings, default=0.0), max(openings, default=1.0))

    def against_pose(self, pose: Pose) -> str:
        """Why the policy should not begin here; empty if it may."""
        at = self._workspace.coordinates(pose)
        beyond = at - at.clip(self._low, self._high)
        if (np.abs(beyond) > self._margin).any():
            return (
                f"The tool is {1000 * norm(beyond[:3]):.0f} mm and {norm(beyond[3:]):.2f} rad from the trained starts, "
                f"which lie between {self._low[:3].round(3).tolist()} and {self._high[:3].round(3).tolist()}."
            )
        return ""

    def against_opening(self, start: Placement) -> str:
        """Why the policy should not begin with the fingers so, as when they have lost their part; empty if it may."""
        least, most = self._openings
        if start.opening is not None and not least - _OPENING_MARGIN <= start.opening <= most + _OPENING_MARGIN:
            return f"The gripper's opening is {start.opening:.2f}, and training began at {least:.2f} to {most:.2f}."
        return ""

    def near(self, start: Placement, rng: np.random.Generator) -> Placement:
        """Another start close by and well inside, since a policy would repeat its failure from the same one."""
        at = self._workspace.coordinates(start.pose)
        at[:3] += rng.uniform(-_RETRY_SHIFT, _RETRY_SHIFT, 3)
        inset = np.minimum(self._margin, self._high - self._low) / 2
        return Placement(self._workspace.pose(at.clip(self._low + inset, self._high - inset)), start.opening)
