"""The console's node: the page's end of the documented topics and services. Its host starts it when a page opens."""

import asyncio
import contextlib
from collections.abc import Mapping, Sequence
from typing import Any

from sensor_msgs.msg import Joy
from std_srvs.srv import Trigger

from robot_rl.acting.operator_requests import REQUESTS
from robot_rl.console import situation
from robot_rl.console.browser import browser_routes
from robot_rl.console.library import Library
from robot_rl.console.live import Live
from robot_rl.console.playback import describe_views
from robot_rl.console.server import Server
from robot_rl.core import signals
from robot_rl.core.errors import RobotError
from robot_rl.core.state import CONSOLE
from robot_rl.drivers.stick import TeleopSettings
from robot_rl.nodes.common import messages
from robot_rl.nodes.common.base import JOY, JobNode, run_node
from robot_rl.nodes.common.listeners import LatestStatus
from robot_rl.nodes.console_topics import FRESH_SECONDS, ArmView, Health, Pictures
from robot_rl.processes.console_host import episode_stores, inherited_address
from robot_rl.processes.job import Job, arm_prefixes

_LINGER_SECONDS = 10.0  # after the last page, so that a reload finds the node still there
_ACTOR_SECONDS, _LEARNER_SECONDS = 2.0, 5.0  # of silence
_ANSWER_SECONDS, _STOP_SECONDS, _REPEAT_SECONDS, _POLL_SECONDS = 2.0, 4.0, 0.1, 0.01
_MAX_CALLBACKS = 200  # in one go, before the page's messages get their turn
_CONTROLLER = {"stop": "controller/stop", "release": "controller/resume"}


class ConsoleNode(JobNode):
    """The web server's loop owns the thread, and spins this node between its own events."""

    def __init__(self, job: Job, context: Any) -> None:
        super().__init__("console", job, context)
        prefixes, teleop = arm_prefixes(self.config), self.config.teleop
        # Before the subscriptions, as `JobNode.call` explains.
        self._triggers = {name: [self.create_client(Trigger, f"operator/{name}")] for name in REQUESTS}
        for name, service in _CONTROLLER.items():
            self._triggers[name] = [self.create_client(Trigger, prefix + service) for prefix in prefixes]
        self._sticks = [self.create_publisher(Joy, f"{prefix}teleop/joy", JOY) for prefix in prefixes]
        # Another device's scales and frame are not the keyboard's.
        self._teleop = teleop if teleop.kind == "console" else TeleopSettings(kind="console")
        self._arrivals = 0
        self._arms = [ArmView(self, prefix, self._heard) for prefix in prefixes]
        self._actor, self._history, self._learner = (
            LatestStatus(self, topic, self._heard) for topic in ("actor/status", "actor/history", "learner/status")
        )
        self._pictures, self._health = Pictures(self, self._heard), Health(self, self._heard)

    def run(self) -> dict[str, Any]:
        live = Live(self, len(self._arms), offers_driving=self.config.teleop.kind == "console")
        browser = browser_routes(Library(episode_stores(self.job.folder))) if self.job.folder else []
        server = Server(inherited_address(), self._about(), [*live.routes, *browser])

        def work() -> bool:
            live.driving.watch()
            self._take_arrivals()
            return not signals.stop_requested() and server.idle_seconds < _LINGER_SECONDS

        asyncio.run(server.run(work, live.end))
        return {}

    def state(self) -> dict[str, Any]:
        controllers = [_recent(arm.controller, FRESH_SECONDS) for arm in self._arms]
        actor, learner = _recent(self._actor, _ACTOR_SECONDS), _recent(self._learner, _LEARNER_SECONDS)
        return {
            "control": situation.who_has_control(controllers, actor)._asdict(),
            "offered": situation.offered(controllers, actor),
            "actor": actor or None,
            "learner": {key: value for key, value in learner.items() if key not in ("received", "heard", "spec")}
            or None,
            "arms": [arm.describe() for arm in self._arms],
            "pictures": self._pictures.fresh(),
            "nodes": self._health.describe(),
        }

    def history(self) -> Mapping[str, Any]:
        return self._history.content

    def pictures(self) -> Mapping[str, bytes]:
        return self._pictures.newest()

    def publish_stick(self, arm: int, axes: Sequence[float], grip: bool) -> None:
        shaped = self._teleop.shape(axes, self._arms[arm].pose)
        self._sticks[arm].publish(messages.joy_message(shaped, messages.header(self.clock.stamp(), CONSOLE), [grip]))

    async def ask(self, request: str) -> str:
        """A stop also pauses: an actor that is recovering from a fault just then would undo it, and move on."""
        if request in ("start", "confirm"):
            await self._call_each("resume")
        if request != "stop":
            return await self._call_each(request)
        stopping = asyncio.ensure_future(self._call_each("stop", insist=True))
        await asyncio.wait([stopping], timeout=_REPEAT_SECONDS)  # first, so that the episode ends as a stopped one
        if self._triggers["pause"][0].service_is_ready():
            with contextlib.suppress(RobotError):
                await self._call_each("pause", insist=True)
        await stopping
        return "Stopped."

    async def _call_each(self, request: str, insist: bool = False) -> str:
        """Every arm is asked, whatever becomes of the others."""
        calls = (self._call(client, insist) for client in self._triggers[request])
        answers = await asyncio.gather(*calls, return_exceptions=True)
        for answer in answers:
            if isinstance(answer, BaseException):
                raise answer
        return str(answers[0])

    async def _call(self, client: Any, insist: bool) -> str:
        """To `insist` is to wait for the server, and to repeat the request. A late halt does no harm."""
        futures: list[Any] = []
        due = self.clock.steady()
        deadline = due + (_STOP_SECONDS if insist else _ANSWER_SECONDS)
        try:
            while (now := self.clock.steady()) < deadline:
                if now >= due and client.service_is_ready():
                    futures.append(client.call_async(Trigger.Request()))
                    due = now + _REPEAT_SECONDS if insist else deadline
                if not (futures or insist):
                    break
                if reply := next((future.result() for future in futures if future.done()), None):
                    if not reply.success:
                        raise RobotError(reply.message)
                    return reply.message
                await asyncio.sleep(_POLL_SECONDS)
        finally:
            for future in futures:
                if not future.done():
                    client.remove_pending_request(future)
        raise self._no_answer(client)

    def _heard(self) -> None:
        self._arrivals += 1

    def _take_arrivals(self) -> None:
        """The executor runs one callback at a time, and does not say whether there was one. Replies are not counted."""
        misses = 0
        for _ in range(_MAX_CALLBACKS):
            before = self._arrivals
            self.spin(0)
            misses = misses + 1 if self._arrivals == before else 0
            if misses == 2:
                return

    def _about(self) -> dict[str, Any]:
        config = self.config
        return {
            "name": config.task.name,
            "job": self.job.kind,
            "robot": config.robot.kind,
            "episodes": self.job.folder is not None,
            "views": describe_views(config.spec),
            "max_steps": config.task.max_steps,
            "arms": [
                {"gripper": arm.gripper, "low": arm.workspace.low, "high": arm.workspace.high}
                for arm in config.task.arms
            ],
            "frame": self._teleop.frame,
        }


def _recent(status: LatestStatus, seconds: float) -> dict[str, Any]:
    return status.content if status.age < seconds else {}


if __name__ == "__main__":
    run_node(ConsoleNode)
