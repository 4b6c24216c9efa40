"""An environment whose episodes begin where the skills before it really end."""

import logging
from collections.abc import Callable, Sequence
from typing import Any

from robot_rl.acting.env import RobotEnv
from robot_rl.control.reset import CALLED_OFF
from robot_rl.core.errors import RobotError
from robot_rl.core.protocols import OWN_TASK
from robot_rl.skills.call import Call, LoadedSkill, run_to_end
from robot_rl.skills.outcome import Outcome
from robot_rl.skills.settings import ServeSettings

_TRIES = 5
_NEXT_START = 1 << 8  # added to a seed, it keeps the low bits that name its purpose
_log = logging.getLogger(__name__)


class ChainedEnv(RobotEnv):
    """`links` holds each earlier skill, in order, with its task's name in the cell and its environment."""

    def __init__(self, links: Sequence[tuple[str, LoadedSkill, RobotEnv]], *arguments: Any) -> None:
        super().__init__(*arguments)
        self._links = links
        self.reset_called_off: Callable[[], bool] = lambda: False
        """Whether the operator has paused, or the job is to end."""

    def _go_to_start(self, seed: int) -> None:
        """An earlier skill's failure is not this one's, so the chain then begins again from another start."""
        for tried in range(_TRIES):
            if (outcome := self._lead_in(seed + tried * _NEXT_START)).success:
                self.robot.select(OWN_TASK)
                return
            if outcome.reason in ("stopped", "cancelled"):
                raise RobotError(outcome.message or CALLED_OFF)
            _log.info("A skill in task.after ended with '%s', so the chain begins again.", outcome)
        raise RobotError(f"The skills in task.after failed {_TRIES} times in a row. The last ended with '{outcome}'.")

    def _lead_in(self, seed: int) -> Outcome:
        self.robot.select(self._links[0][0])
        self.robot.reset(seed)
        for task, skill, env in self._links:
            outcome = run_to_end(Call(task, skill, env, ServeSettings(), seed, self.reset_called_off).steps())
            if not outcome.success:
                break
        return outcome
