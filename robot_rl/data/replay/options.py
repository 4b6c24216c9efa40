"""What an agent asks of replay. Every node reads the agent's settings, so this must not load replay's OpenCV."""

from dataclasses import dataclass

from robot_rl.core.episode import PRIVILEGED_SIZE
from robot_rl.core.spec import Spec


@dataclass(frozen=True)
class Options:
    """What more a row holds, and how rows are drawn. Each is the agent's setting of that name."""

    chunk: int = 1
    residual: bool = False
    privileged: bool = False
    pooled: bool = False
    return_temperature: float = 0.0
    old_share: float = 0.5

    def widths(self, spec: Spec) -> tuple[int, int, int]:
        """Of a row's state, action and privileged state."""
        state = spec.state_size + self.residual * spec.action_size
        return state, self.chunk * len(spec.axis_columns), self.privileged * PRIVILEGED_SIZE
