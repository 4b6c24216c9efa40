"""Says when a joint is at the end of its travel, where the tool no longer follows its target."""

import logging
import math
from collections.abc import Mapping, Sequence

Ranges = Mapping[str, tuple[float, float]]
"""The lowest and highest position of each joint, in rad, by its name."""

_FR3 = (
    (-2.7437, 2.7437), (-1.7837, 1.7837), (-2.9007, 2.9007), (-3.0421, -0.1518),
    (-2.8065, 2.8065), (0.5445, 4.5169), (-3.0159, 3.0159),
)  # fmt: skip
_PANDA = (
    (-2.8973, 2.8973), (-1.7628, 1.7628), (-2.8973, 2.8973), (-3.0718, -0.0698),
    (-2.8973, 2.8973), (-0.0175, 3.7525), (-2.8973, 2.8973),
)  # fmt: skip
REAL_ARMS: Ranges = {
    **{
        f"{model}_joint{number}": limits
        for model, joints in (("fr3", _FR3), ("panda", _PANDA), ("fer", _PANDA))
        for number, limits in enumerate(joints, 1)
    },
    **{f"{name}_joint": (-math.tau, math.tau) for name in ("shoulder_pan", "shoulder_lift", "wrist_1", "wrist_2")},
    "elbow_joint": (-math.pi, math.pi),
}
"""As in the makers' ROS descriptions. A UR's last joint is left out, since on some models it turns without end."""

_NEAR, _CLEAR = 0.03, 0.1  # rad from a limit: a real arm brakes before it; after that a new warning is due
_log = logging.getLogger(__name__)


class JointLimitWatch:
    """Warns once for each time that a joint comes to a limit. Joints without a range are ignored."""

    def __init__(self, ranges: Ranges) -> None:
        self._ranges = ranges
        self._warnings: dict[str, str] = {}

    @property
    def problem(self) -> str:
        """The warnings that hold now."""
        return " ".join(self._warnings.values())

    def observe(self, names: Sequence[str], positions: Sequence[float]) -> None:
        for name, position in zip(names, positions, strict=False):
            low, high = self._ranges.get(name, (-math.inf, math.inf))
            room = min(position - low, high - position)
            if room > _CLEAR:
                self._warnings.pop(name, None)
            elif room < _NEAR and name not in self._warnings:
                self._warnings[name] = (
                    f"The joint {name} is at its limit, with {position:.2f} rad in a range of {low:.2f} to {high:.2f}. "
                    "Move the task, narrow task.workspace, or start the arm in another posture."
                )
                _log.warning("%s", self._warnings[name])
