"""What an agent asks of replay. Every node reads the agent's settings, so this must not load replay's OpenCV."""

import math
from dataclasses import dataclass

from robot_rl.core.episode import PRIVILEGED_SIZE
from robot_rl.core.spec import Spec

HORIZONS = (2.0, 6.0)
"""Of the tool's travel, in full actions, so that a pause or a slow hand changes no label."""
LANDMARKS = 3 + len(HORIZONS)
"""How many offsets the hindsight labels hold for each step: to the end, a grip, a contact, and each horizon."""


@dataclass(frozen=True)
class Options:
    """What more a row holds, and how rows are drawn. Each is the agent's setting of that name."""

    chunk: int = 1
    residual: bool = False
    privileged: bool = False
    pooled: bool = False
    return_temperature: float = 0.0
    old_share: float = 0.5
    hindsight: bool = False
    force_limit: float = math.inf
    """The task's, in N."""

    def label_size(self, spec: Spec) -> int:
        """Of a row's `to_goal`."""
        return LANDMARKS * (spec.pose_size or spec.state_size) if self.hindsight else spec.pose_size

    def widths(self, spec: Spec) -> tuple[int, int, int]:
        """Of a row's state, action and privileged state."""
        state = spec.state_size + spec.action_size if self.residual else spec.state_size
        return state, self.chunk * len(spec.axis_columns), PRIVILEGED_SIZE if self.privileged else 0
