"""Notices a policy that presses the tool against something and gets nowhere."""

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from robot_rl.core.pose import Pose, norm
from robot_rl.core.settings import Settings
from robot_rl.core.spec import STATE, Columns, Spec
from robot_rl.core.state import Observation, pose_in
from robot_rl.core.units import Newtons, Seconds

_MIN_TRANSLATION, _MIN_ROTATION = 0.002, 0.05  # m, rad
_FORCE = slice(12, 15)  # of one arm's state, after its pose and its twist


class StuckSettings(Settings):
    """An episode ends once the policy has pushed with more than `force` (N) for `seconds`, and moved nothing."""

    force: Newtons = Field(20.0, ge=1, le=300)
    """A policy that presses this hard in vain is stopped. `task.stuck=null` turns this off."""
    seconds: Seconds = Field(3.0, ge=0.5, le=600)
    """How long it may press."""


class StuckWatch:
    """Follows one episode. Without `settings`, or without arms, it never objects."""

    def __init__(self, spec: Spec, settings: StuckSettings | None) -> None:
        self._presses = [_Press(columns, settings) for _, columns in spec.layout] if settings else []

    def reason(self, observation: Observation, action: NDArray[np.float32], stamp: float, takeover: bool) -> str:
        """Why the episode should end after this step, or nothing."""
        reasons = [press.reason(observation[STATE], action, stamp, takeover) for press in self._presses]
        return next(filter(None, reasons), "")


class _Press:
    """One arm's present stretch of hard contact without motion."""

    def __init__(self, columns: Columns, settings: StuckSettings) -> None:
        self._columns, self._settings = columns, settings
        self._from: Pose | None = None
        self._since = self._against = 0.0

    def reason(self, state: NDArray, action: NDArray[np.float32], stamp: float, takeover: bool) -> str:
        own = state[self._columns.pose.start :]
        pose, force = pose_in(own), own[_FORCE]
        if takeover or norm(force) <= self._settings.force:
            self._from = None
            return ""
        offset = self._from.offset_to(pose) if self._from else None
        if offset is None or norm(offset[:3]) > _MIN_TRANSLATION or norm(offset[3:]) > _MIN_ROTATION:
            self._from, self._since, self._against = pose, stamp, 0.0
        # Summed, because single actions are noisy. A load that the policy does not push against is not its doing.
        self._against -= float(action[self._columns.axes][:3] @ force)
        if stamp - self._since < self._settings.seconds or self._against <= 0:
            return ""
        return f"the policy has pushed against {norm(force):.0f} N for {stamp - self._since:.1f} s without moving"
