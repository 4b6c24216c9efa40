"""Shakes a tool loose when a policy has stalled."""

from collections import deque

import numpy as np
from numpy.typing import NDArray

from robot_rl.core.pose import Array, norm
from robot_rl.core.spec import STATE, ArmSpec, Columns, Spec
from robot_rl.core.state import Observation, pose_in

_WINDOW_SECONDS = 0.4
# In actions of full size. Rotation is allowed more, because a stuck tool still rocks.
_MIN_TRANSLATION, _MIN_ROTATION = 0.3, 1.0
_MIN_OPENING = 0.02  # of the gripper's stroke


class Nudge:
    """Adds noise to a policy's actions, for as long as the tool goes nowhere.

    A policy is trained for its sampled actions, whose noise overcomes friction. Its most likely action can be a
    push that moves nothing, and since nothing then changes, it would repeat that push until the time-out.
    """

    def __init__(self, spec: Spec, size: float, speed_scale: float = 1.0) -> None:
        """`size` is the noise's standard deviation, as a share of a full action. Grippers get none."""
        self._arms = spec.layout
        self._size, self._speed_scale = size, speed_scale
        self._states: deque[Array] = deque(maxlen=1 + max(1, round(_WINDOW_SECONDS * spec.rate_hz)))
        self.begin(0)

    def begin(self, seed: int) -> None:
        """Start an episode, whose seed fixes the noise."""
        self._rng = np.random.default_rng([seed, 5])
        self.forget()

    def forget(self) -> None:
        """The steps so far do not count towards a stall."""
        self._states.clear()

    def apply(self, observation: Observation, action: NDArray[np.float32]) -> NDArray[np.float32]:
        """Call it at every step. An action of zeros is a hold, as while a base has no answer, and no stall."""
        if not action.any():
            self.forget()
        self._states.append(observation[STATE])
        whole_window = len(self._states) == self._states.maxlen
        if not (self._size and whole_window and all(self._stalled(*arm) for arm in self._arms)):
            return action
        nudged = action.copy()
        for _, columns in self._arms:
            nudged[columns.axes] = (action[columns.axes] + self._rng.normal(0, self._size, 6)).clip(-1, 1)
        return nudged

    def _stalled(self, arm: ArmSpec, columns: Columns) -> bool:
        first, last, scale = self._states[0], self._states[-1], arm.action_scale
        if columns.opening is not None and abs(last[columns.opening] - first[columns.opening]) >= _MIN_OPENING:
            return False  # the tool waits for its fingers
        step = pose_in(first[columns.pose]).offset_to(pose_in(last[columns.pose])) / self._speed_scale
        return norm(step[:3]) < _MIN_TRANSLATION * scale.translation and norm(step[3:]) < _MIN_ROTATION * scale.rotation
