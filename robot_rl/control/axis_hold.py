"""Keeps the tool on the line along which an operator pushes it."""

import numpy as np

from robot_rl.core.pose import Array, Pose
from robot_rl.core.spec import ActionScale

_GAIN = 2.0
_MAX_CORRECTION = 0.5  # of a full push. Beyond it the hold gives way, so that a chamfer can still guide the part.
_PACE = 0.4  # of its lead, which a free tool covers in a step
_MAX_BOOSTED = 0.45  # of a full push: enough to overcome the friction, and still a light touch


class AxisHold:
    """Each target is built from the measured pose, so the drift that joint friction causes would add up.

    The correction becomes part of the operator's action. A stored action therefore means what it does from a policy.
    """

    def __init__(self, scale: ActionScale) -> None:
        self._full_push = np.repeat([scale.translation, scale.rotation], 3)
        self._anchor: Pose | None = None
        self._pushed = self._boost = np.zeros(6)

    def steady(self, axes: Array, pose: Pose) -> Array:
        """The stick's (6,) base-frame `axes`. Those at zero steer back to where they were when last pushed."""
        drift = pose.offset_to(self._anchor or pose)
        correction = np.where(axes == 0, _GAIN * drift / self._full_push, 0).clip(-_MAX_CORRECTION, _MAX_CORRECTION)
        # An axis that has just been let go is still coasting, and must not be pulled back.
        correction[self._pushed != 0] = 0
        # A light push is weaker than the friction, so it grows for as long as the tool lags.
        goes_on = (axes * self._pushed > 0) & (self._anchor is not None)
        lag = _PACE * np.abs(self._pushed) + np.sign(axes) * drift / self._full_push
        self._boost = np.where(goes_on, self._boost + lag, 0).clip(0, np.maximum(0, _MAX_BOOSTED - np.abs(axes)))
        self._anchor, self._pushed = pose.moved(correction * self._full_push / _GAIN), axes
        return axes + correction + np.sign(axes) * self._boost

    def release(self) -> None:
        """The operator has let go, or something else has moved the tool."""
        self._anchor = None
