"""Tells the operator when to take over, and when to let go."""

from collections import deque
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from robot_rl.core.spec import STATE, Spec
from robot_rl.core.state import Observation

Advice = Literal["", "stuck", "unsure", "let_go"]

_WATCH_SECONDS, _AGREE_SECONDS = 1.5, 0.7
_MIN_TRAVEL = 0.4  # full actions, or tenths of a gripper's stroke, within the watch
_MIN_RESOLVE = 0.35  # the length of the actions' mean, as a share of their mean length
_MIN_AGREEMENT = 0.6  # the cosine between the operator's and the policy's actions


class Coach:
    """Follows one episode. It goes by the motion and the actions alone, so it serves every agent."""

    def __init__(self, spec: Spec) -> None:
        self._axes, self._units = spec.axis_columns, np.full(spec.state_size, np.inf)
        for arm, columns in spec.layout:
            self._units[columns.pose] = np.repeat([arm.action_scale.translation, 3 * arm.action_scale.rotation], 3)
        self._units[spec.stage_columns] = 0.1
        self._alone: deque[tuple[NDArray, NDArray]] = deque(maxlen=max(2, round(_WATCH_SECONDS * spec.rate_hz)))
        self._helped: deque[tuple[NDArray, NDArray]] = deque(maxlen=max(2, round(_AGREE_SECONDS * spec.rate_hz)))

    def advise(self, observation: Observation, proposed: NDArray, operators: NDArray | None) -> Advice:
        """After each step: `proposed` is the policy's action, and `operators` the one that replaced it, if any."""
        if operators is not None:
            self._alone.clear()
            self._helped.append((proposed[self._axes], operators[self._axes]))
            return "let_go" if len(self._helped) == self._helped.maxlen and self._agree() else ""
        self._helped.clear()
        self._alone.append((observation[STATE] / self._units, proposed[self._axes]))
        if len(self._alone) != self._alone.maxlen:
            return ""
        places, actions = map(np.array, zip(*self._alone, strict=True))
        if np.linalg.norm(places - places[-1], axis=1).max() < _MIN_TRAVEL:
            return "stuck"
        wavers = np.linalg.norm(actions.mean(0)) < _MIN_RESOLVE * np.linalg.norm(actions, axis=1).mean()
        return "unsure" if wavers and np.linalg.norm(places[0] - places[-1]) < 2 * _MIN_TRAVEL else ""

    def _agree(self) -> bool:
        policys, operators = (np.mean(actions, axis=0) for actions in zip(*self._helped, strict=True))
        return bool(policys @ operators > _MIN_AGREEMENT * np.linalg.norm(policys) * np.linalg.norm(operators))
