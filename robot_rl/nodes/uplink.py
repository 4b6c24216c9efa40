"""A cell's one node on the network. It passes on the learner's three topics, so that no other leaves the machine."""

import logging
import math
from typing import Any

from std_msgs.msg import String, UInt8MultiArray

from robot_rl.core.errors import DataError
from robot_rl.data.link.authentication import Signer
from robot_rl.data.link.transfer import EPISODES, STATUS, WEIGHTS
from robot_rl.nodes.common import messages
from robot_rl.nodes.common.base import LATCHED, RELIABLE, JobNode, run_node
from robot_rl.processes.job import Job

_SILENT_SECONDS, _WARNING_SECONDS = 15.0, 60.0
_log = logging.getLogger("robot_rl.nodes")


class UplinkNode(JobNode):
    """It drops what lacks the key, so that a stranger's messages cannot displace the learner's on their way in."""

    def __init__(self, job: Job, context: Any) -> None:
        super().__init__("uplink", job, context)
        self._signer, fleet = Signer.read(self.config.fleet.key_file), f"/{self.config.fleet.name}/"
        self._chunks = self.create_publisher(UInt8MultiArray, fleet + EPISODES, RELIABLE)
        self._statuses = self.create_publisher(String, STATUS, LATCHED)
        self._weights = self.create_publisher(UInt8MultiArray, WEIGHTS, LATCHED)
        self.create_subscription(UInt8MultiArray, EPISODES, self._chunks.publish, RELIABLE)
        self.create_subscription(String, fleet + STATUS, self._status_callback, LATCHED)
        self.create_subscription(UInt8MultiArray, fleet + WEIGHTS, self._weights_callback, LATCHED)
        self._heard_at, self._warned_at = self.clock.steady(), dict.fromkeys(("", STATUS, WEIGHTS), -math.inf)
        self.create_timer(1.0, lambda: self._warn("", self.problem()))

    def problem(self) -> str:
        if self.clock.steady() - self._heard_at < _SILENT_SECONDS:
            return ""
        fleet = self.config.fleet
        return (
            f"No learner of fleet.name={fleet.name} is heard from {', '.join(fleet.peers) or 'this machine'}. "
            "Check that robot-rl learn runs there with the same key and ROS_DOMAIN_ID, and that UDP gets through."
        )

    def _status_callback(self, message: String) -> None:
        try:
            self._signer.verify_json(STATUS, message.data)
        except DataError as error:
            self._warn(STATUS, f"Ignored a message on {STATUS}: {error}.")
            return
        self._heard_at = self.clock.steady()
        self._statuses.publish(message)

    def _weights_callback(self, message: UInt8MultiArray) -> None:
        try:
            self._signer.verify(WEIGHTS, messages.to_bytes(message))
        except DataError as error:
            self._warn(WEIGHTS, f"Ignored a message on {WEIGHTS}: {error}.")
            return
        self._weights.publish(message)

    def _warn(self, topic: str, text: str) -> None:
        if text and self.clock.steady() - self._warned_at[topic] > _WARNING_SECONDS:
            self._warned_at[topic] = self.clock.steady()
            _log.warning("%s", text)


if __name__ == "__main__":
    run_node(UplinkNode)
