"""Calls served skills from a user's own ROS program."""

import json
import os
import time
import uuid
from collections.abc import Callable
from typing import Any

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions
from std_msgs.msg import String
from std_srvs.srv import Trigger

from robot_rl.core.errors import RobotError, unknown_choice
from robot_rl.nodes.common.base import LATCHED
from robot_rl.processes.discovery import discovery_variables
from robot_rl.skills.outcome import Outcome, parse_outcome

_PREFIX, _SILENT_SECONDS = "skills/", 5.0
_OF_CELL, _OF_SKILL = ("cancel", "resume", "release", "take"), ("run", "reset")


class SkillClient:
    """A client of `robot-rl serve` in `namespace`. It has a node of its own, which it spins only inside its calls.

    It raises `RobotError` if the server does not appear within `timeout` seconds, or falls silent. A skill that fails
    raises nothing: see its `Outcome`.
    """

    def __init__(self, namespace: str = "", timeout: float = 60.0) -> None:
        os.environ.update(discovery_variables())
        self._context, self._namespace = rclpy.Context(), "/" + namespace.strip("/")
        rclpy.init(args=[], context=self._context, signal_handler_options=SignalHandlerOptions.NO)
        name = f"skill_client_{uuid.uuid4().hex[:8]}"
        self._node = rclpy.create_node(name, context=self._context, namespace=self._namespace)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self._node)
        self._status: dict[str, Any] = {}
        self._pending: Any = None
        try:
            self._connect(timeout)
        except BaseException:
            self.close()
            raise

    def run(self, name: str) -> Outcome:
        """Run a skill or a chain from the present pose, and wait for its end."""
        return self._wait(self._ask(f"{self._known(name)}/run"))

    def start(self, name: str) -> None:
        """`run`, without waiting. `poll` gives the outcome."""
        self._pending = self._ask(f"{self._known(name)}/run")

    def poll(self) -> Outcome | None:
        """The outcome of the last `start`, or None while it runs."""
        if self._pending is None:
            raise RobotError("No skill was started.")
        self._catch_up()
        return parse_outcome(self._pending.result().message) if self._pending.done() else None

    def cancel(self) -> None:
        """Hold the arm, and end whatever call is under way."""
        self._wait(self._ask("cancel"))

    def reset(self, name: str) -> Outcome:
        """Move to one of the skill's starts, as in training."""
        return self._wait(self._ask(f"{self._known(name)}/reset"))

    def release(self) -> Outcome:
        """Hand the arm to another controller."""
        return self._wait(self._ask("release"))

    def take(self) -> Outcome:
        """Take the arm back, where it is now."""
        return self._wait(self._ask("take"))

    def resume(self) -> Outcome:
        """Go on after a stop, or after too many failures. That is a person's decision."""
        return self._wait(self._ask("resume"))

    def status(self) -> dict[str, Any]:
        """The newest content of `skills/status`."""
        self._catch_up()
        return self._status

    def close(self) -> None:
        self._executor.shutdown()
        self._node.destroy_node()
        self._context.try_shutdown()

    def __enter__(self) -> "SkillClient":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _connect(self, timeout: float) -> None:
        deadline, first = time.monotonic() + timeout, self._listen()
        self._spin_until(lambda: self._status, deadline)
        names = self._status["names"]
        services = [*_OF_CELL, *(f"{name}/{verb}" for name in names for verb in _OF_SKILL)]
        self._clients = {service: self._node.create_client(Trigger, _PREFIX + service) for service in services}
        # A server drops its reply to a client that it has yet to discover, and finds subscriptions in order.
        self._node.destroy_subscription(first)
        self._status = {}
        self._listen()
        self._spin_until(lambda: self._status and all(c.service_is_ready() for c in self._clients.values()), deadline)

    def _listen(self) -> Any:
        def callback(message: Any) -> None:
            self._status, self._heard_at = json.loads(message.data), time.monotonic()

        return self._node.create_subscription(String, "skills/status", callback, LATCHED)

    def _known(self, name: str) -> str:
        if name not in self._status["names"]:
            raise unknown_choice("skill", name, self._status["names"])
        return name

    def _ask(self, service: str) -> Any:
        return self._clients[service].call_async(Trigger.Request())

    def _wait(self, future: Any) -> Outcome:
        """The server ends every call by itself, so only its silence needs a timeout."""
        try:
            while not future.done():
                self._catch_up(0.05)
        except KeyboardInterrupt:
            self._spin_until(self._ask("cancel").done, time.monotonic() + _SILENT_SECONDS)
            raise
        return parse_outcome(future.result().message)

    def _catch_up(self, seconds: float = 0.0) -> None:
        for wait in (seconds, 0.0, 0.0):
            self._executor.spin_once(wait)
        if time.monotonic() - self._heard_at > _SILENT_SECONDS:
            raise RobotError(f"The skills in namespace {self._namespace} have fallen silent.")

    def _spin_until(self, done: Callable[[], object], deadline: float) -> None:
        while not done():
            if time.monotonic() > deadline:
                raise RobotError(f"No robot-rl serve answers in namespace {self._namespace}.")
            self._executor.spin_once(0.05)
