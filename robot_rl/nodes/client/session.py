"""A node in a command's own process, for the commands that talk to a person or report on a cell."""

import logging
import os
import select
import sys
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any

from robot_rl.core import signals
from robot_rl.core.errors import RobotRLError
from robot_rl.core.signals import Quit
from robot_rl.nodes.common.base import JobNode, ros_context
from robot_rl.processes.job import Job
from robot_rl.processes.supervisor import Supervisor

_log = logging.getLogger("robot_rl.nodes")


class Session(JobNode):
    """Every spin also notices a signal, or the end of a node that it started."""

    def __init__(self, job: Job, context: Any, stack: ExitStack) -> None:
        super().__init__(f"_{job.kind}_{uuid.uuid4().hex[:8]}", job, context)
        self._stack = stack
        self._supervisors: list[Supervisor] = []

    def start(self, job: Job, nodes: list[str] | None = None) -> None:
        """Run nodes until the session ends."""
        self._supervisors.append(Supervisor(job, nodes))
        self._stack.callback(self._supervisors[-1].stop)

    def spin(self, seconds: float) -> None:
        if signals.stop_requested():
            raise Quit
        for supervisor in self._supervisors:
            supervisor.check()
        super().spin(seconds)

    def wait_for(self, missing: Callable[[], list[str]]) -> None:
        """Spin until `missing` names nothing."""
        seconds = self.config.robot.connect_timeout
        if not self.spin_until(lambda: not missing(), seconds):
            raise RobotRLError(
                f"Gave up after the {seconds:g} s of robot.connect_timeout, "
                f"waiting for {', '.join(missing())} in namespace {self.job.namespace}."
            )

    def ask(self, prompt: str, done: Callable[[], bool] = lambda: False) -> None:
        """Spin until Enter is pressed or `done`. What was typed before the prompt does not answer it."""
        while sys.stdin and sys.stdin.isatty() and _enter_pressed():
            pass
        _log.info(prompt)
        if not self.spin_until(lambda: done() or _enter_pressed(), self.config.robot.patience):
            raise RobotRLError(f"Gave up after the {self.config.robot.patience:g} s of robot.patience. {prompt}")


def _enter_pressed() -> bool:
    # One byte at a time, and past Python's buffer, which `select` cannot see into.
    while sys.stdin and select.select([sys.stdin], [], [], 0)[0] and (key := os.read(sys.stdin.fileno(), 1)):
        if key == b"\n":
            return True
    return False


@contextmanager
def open_session(job: Job) -> Iterator[Session]:
    with ros_context() as context, ExitStack() as stack:
        yield stack.enter_context(closing(Session(job, context, stack)))
