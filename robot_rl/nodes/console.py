"""The console's node: the page's end of the documented topics and services. Its host starts it when a page opens."""

import asyncio
import shlex
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from sensor_msgs.msg import Joy

from robot_rl.console import briefing, situation
from robot_rl.console.browser import browser_routes
from robot_rl.console.coaching import coach
from robot_rl.console.library import Library
from robot_rl.console.live import Live
from robot_rl.console.playback import describe_views
from robot_rl.console.server import Server
from robot_rl.core import signals
from robot_rl.core.errors import DataError
from robot_rl.core.spec import OPERATOR_VIEW
from robot_rl.core.state import CONSOLE
from robot_rl.drivers.stick import TeleopSettings
from robot_rl.nodes.common import messages
from robot_rl.nodes.common.base import JOY, JobNode, run_node
from robot_rl.nodes.common.listeners import LatestStatus
from robot_rl.nodes.common.supervision import job_is_ending
from robot_rl.nodes.console_requests import Requests
from robot_rl.nodes.console_topics import FRESH_SECONDS, ArmView, Health, Pictures
from robot_rl.processes.console_host import episode_stores, inherited_address
from robot_rl.processes.job import Job, arm_prefixes

_LINGER_SECONDS = 10.0  # after the last page, so that a reload finds the node still there
_ACTOR_SECONDS, _LEARNER_SECONDS = 2.0, 5.0  # of silence
_OPTICAL = "_optical"
_MAX_CALLBACKS = 200  # in one go, before the page's messages get their turn


class ConsoleNode(JobNode):
    """The web server's loop owns the thread, and spins this node between its own events."""

    def __init__(self, job: Job, context: Any) -> None:
        super().__init__("console", job, context)
        prefixes, teleop = arm_prefixes(self.config), self.config.teleop
        # Before the subscriptions, as `JobNode.call` explains.
        self._requests = Requests(self, self._stopped, lambda: self._actor.content.get("phase") == "needs_confirm")
        self._sticks = [self.create_publisher(Joy, f"{prefix}teleop/joy", JOY) for prefix in prefixes]
        # Another device's scales and frame are not the keyboard's.
        self._teleop = teleop if teleop.kind == "console" else TeleopSettings(kind="console")
        self._arrivals, self._layout = 0, self.config.spec.layout
        self._arms = [ArmView(self, prefix, self._heard) for prefix in prefixes]
        self._actor, self._history, self._learner = (
            LatestStatus(self, topic, self._heard) for topic in ("actor/status", "actor/history", "learner/status")
        )
        self._stores = episode_stores(job.folder) if job.folder else {}
        self._pictures, self._health = Pictures(self, self._heard), Health(self, self._heard)

    def run(self) -> dict[str, Any]:
        live = Live(self, len(self._arms), offers_driving=self.config.teleop.kind == "console")
        library = Library(self._stores) if self._stores else None
        browser = browser_routes(library) if library else []
        server = Server(inherited_address(), self._about(), [*live.routes, *browser])

        def work() -> bool:
            live.driving.watch()
            self._take_arrivals()
            return not signals.stop_requested() and server.idle_seconds < _LINGER_SECONDS

        async def closing() -> None:
            await live.end(self._farewell(library) if job_is_ending() else None)

        asyncio.run(server.run(work, closing))
        return {}

    def state(self) -> dict[str, Any]:
        controllers = [_recent(arm.controller, FRESH_SECONDS) for arm in self._arms]
        actor, learner = _recent(self._actor, _ACTOR_SECONDS), _recent(self._learner, _LEARNER_SECONDS)
        ending, arms = job_is_ending(), [arm.describe() for arm in self._arms]
        if actor.get("phase") == "acting" and (intent := actor["episode"].get("intent")):
            for arm, view, (_, columns) in zip(arms, self._arms, self._layout, strict=True):
                arm["intent"] = view.in_base_axes(intent[columns.axes][:3])
        return {
            "control": situation.who_has_control(controllers, actor, ending)._asdict(),
            "offered": {} if ending else situation.offered(controllers, actor),
            "targets": {} if ending else situation.verdict_targets(actor, self.config.spec.period),
            "actor": actor or None,
            "learner": {key: value for key, value in learner.items() if key not in ("received", "heard", "spec")}
            or None,
            "coach": coach(actor, self._history.content.get("streak", 0), learns=self.job.kind == "train"),
            "arms": arms,
            "directions": self._directions(),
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

    async def ask(self, request: str, episode: int | None = None) -> str:
        return await self._requests.ask(request, episode)

    def _directions(self) -> dict[str, list[list[float]]]:
        """For each camera whose pose is known: where a push along x, y and z takes the tool, right and down in it."""
        first = self._arms[0]
        pushes = [self._teleop.shape(axes, first.pose)[:3] for axes in np.eye(6)[:3]]
        return {
            link.removesuffix(_OPTICAL): (pushes @ pose.rotation)[:, :2].round(2).tolist()
            for link, pose in first.links.items()
            if link.endswith(_OPTICAL)
        }

    def _stopped(self) -> bool:
        return any(arm.controller.content.get("mode") == "stopped" for arm in self._arms)

    def _farewell(self, library: Library | None) -> dict[str, Any]:
        """The page outlives its server, and goes on listing the episodes."""
        if not library:
            return {}
        command = shlex.join(["robot-rl", "browse", f"path={self.job.folder}"])
        try:
            return {"listing": library.listing(), "review": library.review(), "command": command}
        except DataError as error:
            return {"listing": {"episodes": [], "damaged": [str(error)]}, "command": command}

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
        config, task = self.config, self.config.task
        simulated = config.robot.kind == "twin" and task.scene is not None
        brief = {
            "name": task.name,
            "task": briefing.state_task(task.name, task.goal, task.twin_scene() if simulated else None),
            "ending": briefing.state_ending(config.reward_sources, simulated, task.max_steps / task.rate_hz),
        }
        return (briefing.TEACHING if self.job.kind == "teach" else brief) | {
            "period": config.spec.period,
            "is_device": config.teleop.kind == "console",
            "job": self.job.kind,
            "robot": config.robot.kind,
            "episodes": bool(self._stores),
            "operator_view": OPERATOR_VIEW if config.robot.kind == "twin" else None,
            "views": describe_views(config.spec),
            "max_steps": config.task.max_steps,
            "arms": [{"gripper": arm.gripper} for arm in config.task.arms],
            "frame": self._teleop.frame,
        }


def _recent(status: LatestStatus, seconds: float) -> dict[str, Any]:
    return status.content if status.age < seconds else {}


if __name__ == "__main__":
    run_node(ConsoleNode)
