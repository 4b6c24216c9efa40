"""The learner's node."""

import logging
import math
import os
from typing import Any

from rclpy.duration import Duration
from rclpy.qos import QoSProfile
from std_msgs.msg import String, UInt8MultiArray

from robot_rl.core import signals
from robot_rl.core.errors import DataError
from robot_rl.data import container
from robot_rl.data.episodes import EpisodeStore
from robot_rl.data.link.authentication import Signer
from robot_rl.data.link.transfer import EPISODES, MAX_CELLS, STATUS, WEIGHTS, Inbox
from robot_rl.jobs.learners import build_learner
from robot_rl.nodes.common import messages
from robot_rl.nodes.common.base import LATCHED, JobNode, run_node
from robot_rl.processes.job import Job
from robot_rl.processes.node_process import RESTARTED
from robot_rl.runs.repair import repair_episodes
from robot_rl.runs.run_folder import RunFolder

_STATUS_SECONDS, _WEIGHTS_SECONDS, _WAITING_SECONDS, _WARNING_SECONDS = 0.5, 1.0, 15.0, 60.0
_DELIVERY_SECONDS = 10.0  # that a slow link has for one set of weights, before newer ones displace them
_FULL_SECONDS = 20.0  # after a failed write: longer than a cell waits to try again
_log = logging.getLogger("robot_rl.nodes")


class LearnerNode(JobNode):
    """Takes messages between updates, on one thread, so that replay never changes during a sample."""

    def __init__(self, job: Job, context: Any) -> None:
        assert job.folder
        config = job.config
        needs_demos = job.in_fleet and bool(config.agent.demo_share and config.demo_episodes)
        folder = RunFolder(job.folder).learner
        if os.environ.get(RESTARTED):  # the actor sends again whatever is set aside
            repair_episodes([EpisodeStore(folder / "episodes")])
        self._learner = build_learner(config, folder, needs_demos)
        super().__init__("learner", job, context)
        self._inbox, self._signer = Inbox(job.learners_run, self._learner.received), Signer.read(config.fleet.key_file)
        self._spec = config.spec.model_dump(mode="json")
        self._statuses = self.create_publisher(String, STATUS, LATCHED)
        self._weights = self.create_publisher(UInt8MultiArray, WEIGHTS, LATCHED)
        self.create_subscription(UInt8MultiArray, EPISODES, self._chunk_callback, QoSProfile(depth=MAX_CELLS))
        self.create_timer(_STATUS_SECONDS, self._publish_status)
        self._sent_version, self._sent_at = -1, -math.inf
        self._full_at = self._refused_at = -math.inf
        self._quiet_until = self.clock.steady() + _WAITING_SECONDS

    def problem(self) -> str:
        status = self._learner.status()
        if self._disk_is_full:
            return f"The disk of {self.job.folder} is full. The cells keep their episodes, and pause."
        if status["behind"]:
            return (
                f"The learner is {status['owed']} updates behind: it makes {status['updates_per_second']:.1f} a second "
                f"on {status['device']}, and agent.updates_per_step asks for {status['wanted_per_second']:.1f} "
                "for each cell."
            )
        if not self._inbox.cell_id:
            return f"The learner is waiting for an actor on {EPISODES}."
        if self.job.in_fleet and not (status["ready"] or status["demo_steps"]):
            return "The learner is waiting for a cell with demos. To learn without any, give it demo_episodes=0."
        return ""

    def run(self) -> dict[str, Any]:
        learner = self._learner
        _log.info("The learner runs on %s, from update %d.", learner.status()["device"], learner.updates)
        # The robot's nodes go first. This thread alone yields: DDS's must stay quick to answer.
        os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
        os.nice(19)
        try:
            while not signals.stop_requested():
                if learner.has_work:
                    learner.update()
                self.spin(0.0005 if learner.has_work else 0.05)
                self._publish_weights()
        finally:
            learner.save()
        return {"updates": learner.updates} | ({"cells": learner.status()["cells"]} if self.job.in_fleet else {})

    @property
    def _disk_is_full(self) -> bool:
        return self.clock.steady() - self._full_at < _FULL_SECONDS

    def _chunk_callback(self, message: UInt8MultiArray) -> None:
        try:
            with container.reading(f"a message on {EPISODES}"):
                whole = self._inbox.receive(self._signer.verify(EPISODES, messages.to_bytes(message)))
        except DataError as error:
            if self.clock.steady() - self._refused_at > _WARNING_SECONDS:
                self._refused_at = self.clock.steady()
                _log.warning("%s", error)
            return
        if whole:
            self._store(*whole)
        self._publish_status()

    def _store(self, payload_id: str, payload: bytes) -> None:
        known = set(self._learner.status()["cells"])
        try:
            self._learner.receive(payload)
            self._full_at = -math.inf
        except DataError as error:
            if not self.job.in_fleet:
                raise
            self._inbox.refuse(payload_id, str(error))  # one cell's mistake must not stop the others
            _log.warning("%s", error)
        except OSError as error:
            if not container.is_full_disk(error):
                raise
            self._full_at = self.clock.steady()
        for name in self._learner.status()["cells"].keys() - known - {""}:
            _log.info("The cell %r has sent its first episode.", name)

    def _publish_status(self) -> None:
        status = self._learner.status() | self._inbox.status() | {"spec": self._spec, "disk_full": self._disk_is_full}
        self._statuses.publish(messages.json_message(self._signer.sign_json(STATUS, status)))
        if self.clock.steady() > self._quiet_until and (problem := self.problem()):
            self._quiet_until = self.clock.steady() + _WARNING_SECONDS
            _log.warning("%s", problem)

    def _publish_weights(self) -> None:
        learner, waited = self._learner, self.clock.steady() - self._sent_at
        if not (learner.ready and learner.updates != self._sent_version and waited > _WEIGHTS_SECONDS):
            return
        if self.job.in_fleet and waited < _DELIVERY_SECONDS and not self._weights.wait_for_all_acked(Duration()):
            return
        if not learner.undo_divergence():
            self._sent_version, self._sent_at = learner.updates, self.clock.steady()
            blob = learner.weights().pack(**self._inbox.stamp(), cell_id=self._inbox.cell_id)
            self._weights.publish(messages.bytes_message(self._signer.sign(WEIGHTS, blob)))


if __name__ == "__main__":
    run_node(LearnerNode)
