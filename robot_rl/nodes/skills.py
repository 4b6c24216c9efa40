"""The node of `robot-rl serve`: the `skills/*` services, and `skills/status`."""

import gc
import logging
import math
from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future
from std_msgs.msg import String
from std_srvs.srv import Trigger

from robot_rl.control.interruptions import InterruptionWatch
from robot_rl.core import signals
from robot_rl.core.errors import RobotError
from robot_rl.core.protocols import OWN_TASK
from robot_rl.jobs.serving import SkillServer
from robot_rl.nodes.client.robot import RosRobot
from robot_rl.nodes.common import messages
from robot_rl.nodes.common.base import LATCHED, JobNode, PolledNode, run_node
from robot_rl.nodes.common.supervision import supervisor_is_suspended
from robot_rl.processes.job import Job
from robot_rl.skills.outcome import Outcome

_POLL_SECONDS, _STATUS_SECONDS, _LINEAGE_SECONDS = 0.01, 0.2, 0.5
_STARTED = Outcome("success", "It has started. skills/status will tell how it ends.")
_log = logging.getLogger("robot_rl.nodes")


class SkillsNode(JobNode):
    """Its loop does one request at a time, and answers the others meanwhile.

    The services are on a second node, since the fast executor cannot put off a reply.
    """

    def __init__(self, job: Job, context: Any) -> None:
        super().__init__("skills", job, context)
        watch = InterruptionWatch(self.clock, self.config.robot.attended, supervisor_is_suspended)
        self._robot = RosRobot(self, self._check_called_off, watch)
        self._server = SkillServer(job, self._robot)
        self._front: PolledNode | None = None
        self._request: tuple[Callable[[], Outcome], Future] | None = None
        self._statuses: Any = None
        self._published: object = None
        self._polled_at = self._published_at = self._followed_at = -math.inf

    def run(self) -> dict[str, Any]:
        robot, server = self._robot, self._server
        robot.connect()
        robot.select(OWN_TASK)
        if self.job.restarted:
            robot.stop("the skills' node was restarted after a failure", needs_person=self.config.robot.kind != "twin")
        self._offer_services()
        gc.freeze()
        _log.info("Serving %s under %s/skills.", ", ".join(server.chains), self.job.namespace.rstrip("/"))
        while not signals.stop_requested():
            robot.idle(_POLL_SECONDS / 2)
            if self._request:
                server.released = robot.released
                self._reply(self._request[0]())
                self._request, server.cancelled = None, False
            elif self.clock.steady() - self._followed_at > _LINEAGE_SECONDS:
                self._followed_at = self.clock.steady()
                server.follow_lineages()
        self.spin_for(0.05)  # the reply to a call that the signal ended
        return {}

    def spin(self, seconds: float) -> None:
        if self._front and self.clock.steady() - self._polled_at >= _POLL_SECONDS:
            self._polled_at = self.clock.steady()
            self._server.cancelled |= signals.stop_requested()
            for _ in range(3 if self._request else 1):  # a reply that is put off takes turns too
                self._front.spin(0)
            self._publish_status()
        super().spin(min(seconds, _POLL_SECONDS))

    def close(self) -> None:
        self._server.close()
        if self._front:
            self._front.close()
        super().close()

    def _offer_services(self) -> None:
        """Only once the cell is there, so that a caller who waits for a service can then use it."""
        server = self._server
        self._front = PolledNode("skills_services", self.job, self.context)
        for name in server.chains:
            self._offer(f"skills/{name}/run", partial(server.run, name))
            self._offer(f"skills/{name}/start", partial(server.run, name, lambda: self._reply(_STARTED)))
            self._offer(f"skills/{name}/reset", partial(server.reset, name))
        self._offer("skills/resume", server.resume)
        self._offer("skills/release", partial(self._hand_over, self._robot.release))
        self._offer("skills/take", partial(self._hand_over, self._robot.take))
        self._front.offer("skills/cancel", self._cancel)
        self._statuses = self.create_publisher(String, "skills/status", LATCHED)

    def _offer(self, service: str, work: Callable[[], Outcome]) -> None:
        async def callback(request: Any, response: Any) -> Any:
            outcome = Outcome("busy", "Another call is under way. skills/cancel ends it.")
            if not self._request:
                self._request = (work, Future())
                outcome = await self._request[1]
            response.success, response.message = outcome.success, str(outcome)
            return response

        assert self._front
        # In the default group, a call whose reply is put off would hold up all others, a cancel too.
        self._front.create_service(Trigger, service, callback, callback_group=ReentrantCallbackGroup())

    def _reply(self, outcome: Outcome) -> None:
        """Unless the request under way has had its reply."""
        if self._request and not self._request[1].done():
            self._request[1].set_result(outcome)

    def _cancel(self) -> str:
        self._server.cancelled = self._request is not None
        return str(Outcome("success"))

    def _hand_over(self, action: Callable[[], None]) -> Outcome:
        try:
            action()
        except RobotError as error:
            return Outcome("stopped" if any(self._robot.stop_ids) else "busy", str(error))
        return Outcome("success")

    def _check_called_off(self) -> None:
        signals.check_quit()
        if self._server.cancelled:
            raise RobotError("The reset was cancelled.")

    def _publish_status(self) -> None:
        self._server.released, now = self._robot.released, self.clock.steady()
        status = self._server.status()
        if status != self._published or now - self._published_at > _STATUS_SECONDS:
            self._published, self._published_at = status, now
            self._statuses.publish(messages.json_message(status | {"stamp": self.clock.stamp()}))


if __name__ == "__main__":
    run_node(SkillsNode)
