"""What the controller holds to during one task."""

from robot_rl.control.safety import SafetyFilter, SafetySettings
from robot_rl.control.workspace import Workspace
from robot_rl.core.spec import ActionScale, Gains

HARD_PULL = 0.008
"""The lead, in m, at which a free arm must move."""
_HARD_SHARE = 0.7  # of the most lead that a command can get, where that is less


class TaskLimits:
    """Commands come every `period` seconds, and lead the tool by up to `action_scale`.

    A `reset_workspace` contains `workspace`, and only resets may use the rest of it.
    """

    def __init__(
        self,
        workspace: Workspace,
        safety: SafetySettings,
        gains: Gains,
        reset_gains: Gains | None = None,
        *,
        action_scale: ActionScale | None = None,
        period: float = 0.1,
        reset_workspace: Workspace | None = None,
    ) -> None:
        self.workspace, self.reset_workspace, self.safety = workspace, reset_workspace or workspace, safety
        self.gains, self.reset_gains = gains, reset_gains or gains
        self.command_filter = SafetyFilter(workspace, safety, gains, period)
        self.reset_filter = SafetyFilter(self.reset_workspace, safety, self.reset_gains, period=0.0)
        longest = min((action_scale or ActionScale()).translation, safety.max_force / gains.stiffness)
        self.hard_command = min(HARD_PULL, _HARD_SHARE * longest)
