"""How the experts pick a loose part up from above, with the tool `hand`."""

from dataclasses import dataclass

import numpy as np

from robot_rl.core.pose import Array, Pose, norm
from robot_rl.core.scene import Move, Truth

STROKE = 0.05
"""The gap between the open pads, in m."""

_PAD = np.array([0.008, 0.006, 0.006])  # m: half its width, its thickness, and its tip beyond the tool point
_AIM = np.array([0.0025, 0.004, 0.003])  # m in tool axes: near enough to close
_KEEP = np.array([0.006, 0.009, 0.007])  # a grasp further off than this is made again
_AIM_TURN = 0.12  # rad
_FINGER_DISTANCE = 0.015  # m: what a whole stroke of the fingers counts as


@dataclass(frozen=True, eq=False)
class Grasp:
    """One part, as it lies now."""

    truth: Truth
    pose: Pose
    """Where the tool should be to grip it."""
    half_size: Array
    """(3,) How far the part reaches from `pose`, along the tool's axes, in m."""
    straight: bool = True
    """Whether it would be of use, if it were held as it is turned now."""

    @property
    def held(self) -> bool:
        """Whether the part is between the closed pads, and well enough to go on."""
        return self._pinched and self._within(_KEEP, self.truth.tool) and self.straight

    def pick(self, tool: Pose) -> Move:
        """The next move towards `held`, from any other state."""
        offset, opening = tool.offset_to(self.pose), self.truth.openings[0]
        if self._pinched:
            return Move(grip="open")
        if self._within(_KEEP, self.truth.tool) and self._spare > 0:
            # Fingers that are on their way end up open or on the part, so there is no need to know which.
            aimed = opening > 0.75 and self._within(_AIM, tool) and abs(offset[5]) < _AIM_TURN
            return Move(offset, "close" if aimed else "")
        along, across, _ = np.abs(offset[:3] @ tool.rotation)
        clear = self.half_size[2] + _PAD[2] + 0.004  # above `pose`, from where the pads pass over the part
        room = opening * STROKE / 2 - self.half_size[1] - across
        low = -offset[2] < clear - 0.004
        beside = low and room < 0 and along < self.half_size[0] + _PAD[0] + 0.004
        offset[2] += clear * np.clip(1.25 - room / 0.008, 0, 1)
        if beside and across < STROKE / 2 + _PAD[1] + self.half_size[1] + 0.01:
            offset[:2] = 0  # climb first, or a finger would sweep the part away
            return Move(offset, "open" if opening < 0.95 and across < self.half_size[1] else "")
        return Move(offset, "open" if opening < 0.95 else "")

    def distance(self) -> float:
        """The distance left to `held`, in m, with that of the fingers."""
        if self.held:
            return 0.0
        offset, opening = self.truth.tool.offset_to(self.pose), self.truth.openings[0]
        closing = self._within(_KEEP, self.truth.tool) and self._spare > 0
        fingers = opening if closing else 2 - opening
        return float(norm(offset[:3]) + 0.03 * abs(offset[5]) + _FINGER_DISTANCE * fingers)

    @property
    def _spare(self) -> float:
        """How much wider the gap is than the part."""
        return float(self.truth.openings[0] * STROKE - 2 * self.half_size[1])

    @property
    def _pinched(self) -> bool:
        reach = np.array([self.half_size[0] + _PAD[0], 0.004, self.half_size[2] + _PAD[2]])
        return abs(self._spare) < 0.0015 and self._within(reach, self.truth.tool)

    def _within(self, bounds: Array, tool: Pose) -> bool:
        return bool((np.abs((self.pose.position - tool.position) @ tool.rotation) < bounds).all())
