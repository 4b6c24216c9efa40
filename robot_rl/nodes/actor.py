"""The actor's node: episodes for training, recording or trials, and the `operator/*` services."""

import gc
import logging
import math
from collections.abc import Callable
from functools import partial
from typing import Any

from std_msgs.msg import String

from robot_rl.acting.operator_requests import REQUESTS, VERDICTS, Verdict, describe_actor
from robot_rl.acting.status import ActorStatus
from robot_rl.control.interruptions import InterruptionWatch
from robot_rl.core import signals
from robot_rl.core.errors import RobotError
from robot_rl.evaluation import tally
from robot_rl.jobs.build import build_actor
from robot_rl.jobs.runner import prepare
from robot_rl.nodes.client.learner_link import RosLink
from robot_rl.nodes.client.robot import RosRobot
from robot_rl.nodes.common import messages, named_actions
from robot_rl.nodes.common.base import LATCHED, JobNode, run_node
from robot_rl.nodes.common.supervision import state_file, supervisor_is_suspended
from robot_rl.processes.job import Job

_STATUS_SECONDS, _FLUSH_SECONDS = 0.5, 3.0
_PERIODS = {"resetting": 0.04, "acting": 0.2}  # s. A reset ends when its statuses stop.
_URGENT = ("phase", "start_seed", "message", "paused", "jogging", "practising", "awaits_push", "last")
_CURVE_POINTS = 100
_log = logging.getLogger("robot_rl.nodes")


class ActorNode(JobNode):
    """The actor's loop owns the thread, and spins this node whenever it waits for the robot."""

    def __init__(self, job: Job, context: Any) -> None:
        self._act = prepare(job)  # now, because seconds of loading after the connection would look like silence
        super().__init__("actor", job, context)
        self._status = ActorStatus()
        self._robot = RosRobot(
            self, signals.check_quit, InterruptionWatch(self.clock, self.config.robot.attended, supervisor_is_suspended)
        )
        self._actor = build_actor(job.config, self._robot, self._status, signals.stop_requested)
        self._requests = self._actor.requests
        self._statuses: list[Any] = []
        self._published: tuple[object, ...] = ()
        self._published_at = -math.inf
        self._histories: Any = None
        self._charted: object = None

    def problem(self) -> str:
        return self._status.message

    def run(self) -> dict[str, Any]:
        self._robot.connect(keep_video=self.job.folder is not None)
        # Only now, so that an actor that was refused never answers in place of the one at work.
        # Each arm's reset listens in its own namespace.
        self._statuses = [
            self.create_publisher(String, f"{arm.prefix}actor/status", LATCHED) for arm in self._robot.arms
        ]
        self._histories = self.create_publisher(String, "actor/history", LATCHED)
        for name in REQUESTS:
            self.offer(f"operator/{name}", partial(self._request, name))
        verdicts: dict[str, Callable[[str], str]] = {name: partial(self._judge, name) for name in VERDICTS}
        named_actions.serve(self, named_actions.VERDICT_SERVICE, verdicts)
        for arm in self._robot.arms:
            arm.teleop.on_press = self._press
            arm.teleop.tap_seconds = self.config.spec.period + self.config.teleop.timeout
        if self.job.restarted:
            self._take_over()
        link = None
        if self.job.kind == "train":
            self._actor.cell = (self.config.fleet.cell or self.job.run_id) if self.job.in_fleet else ""
            link = RosLink(self, self._actor.cell or self._robot.cell_id)
        gc.freeze()  # a full collection over torch's objects would take most of a control period
        try:
            result = self._act(self._actor, link)
        finally:
            self._actor.finish()
            self.spin_for(0.05)  # the status, and the reply to whichever request ended the job
        if link:
            self._flush(link)
        return result | ({"updates": link.updates, "unsent": link.unsent} if link and self.job.in_fleet else {})

    def spin(self, seconds: float) -> None:
        actor, now = self._status, self.clock.steady()
        shown = describe_actor(actor, self._requests, self._actor.progress)
        # What changes at every step waits for the period.
        attempt = [shown["episode"][key] for key in ("operator", "ending", "advice")]
        state = (*(shown[key] for key in _URGENT), *attempt, self._robot.backward)
        period = _PERIODS.get(actor.phase, _STATUS_SECONDS)
        if self._statuses and (state != self._published or now - self._published_at > period):
            self._published, self._published_at = state, now
            status = shown | {
                "backward": self._robot.backward,
                "robot_minutes": self._actor.robot_seconds / 60,
                "run_id": self.job.run_id,
                "stamp": self.clock.stamp(),
                "fault": self._actor.fault,
            }
            for publisher in self._statuses:
                publisher.publish(messages.json_message(status))
            self._publish_history()
        super().spin(seconds)

    def _flush(self, link: RosLink) -> None:
        """Give the last episodes time to arrive. Any that do not are sent when the run resumes."""
        self.spin_until(lambda: not (link.unsent and link.status()), _FLUSH_SECONDS)
        if self.job.in_fleet:
            self.spin_until(lambda: not link.unsent or signals.stop_requested(), self.config.recovery.learner_seconds)
            if link.unsent:
                _log.warning("The learner may lack some episodes. To send them, run the same command again.")

    def _take_over(self) -> None:
        """Anything but our own twin waits for a person, who cannot know what became of their last request."""
        self._requests.request("start")  # one confirmation stands for both
        if state_file().exists():
            self._requests.request("pause")
        self._actor.stop("the actor was restarted after a failure", needs_person=self.config.robot.kind != "twin")

    def _request(self, name: str) -> str:
        answer = self._requests.request(name)
        self._save_pause()
        return answer

    def _judge(self, verdict: Verdict, index: str) -> str:
        try:
            return self._requests.judge(verdict, int(index))
        except ValueError:
            raise RobotError(f"'{index}' is not the index of an episode.") from None

    def _save_pause(self) -> None:
        """A pause outlives this process, as an empty file."""
        if not self._requests.paused:
            state_file().unlink(missing_ok=True)
            return
        try:
            state_file().touch()
        except OSError as error:
            _log.warning("A restart of the actor would forget this pause: %s", error)

    def _publish_history(self) -> None:
        """Only for a listener, and only after a change, since it takes a few milliseconds."""
        infos, publisher = self._actor.progress.history, self._histories
        if publisher and publisher.get_subscription_count() and infos != self._charted:
            self._charted = list(infos)
            content = {"episodes": len(infos), "streak": tally.streak(infos), **tally.curves(infos, _CURVE_POINTS)}
            publisher.publish(messages.json_message(content))

    def _press(self, requests: list[str], grips: bool) -> None:
        if answer := self._requests.press(requests, grips):
            self._save_pause()
            _log.info(answer)


if __name__ == "__main__":
    run_node(ActorNode)
