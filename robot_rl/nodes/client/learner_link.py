"""The actor's end of the learner's topics."""

import logging
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from std_msgs.msg import String, UInt8MultiArray

from robot_rl.core.episode import Episode
from robot_rl.core.errors import DataError
from robot_rl.core.spec import Spec
from robot_rl.data import container
from robot_rl.data.episodes import pack_episode
from robot_rl.data.link.authentication import Signer
from robot_rl.data.link.transfer import EPISODES, EXCERPT, STATUS, WEIGHTS, Outbox
from robot_rl.data.weights import Weights
from robot_rl.nodes.common import messages
from robot_rl.nodes.common.base import LATCHED, RELIABLE, JobNode
from robot_rl.nodes.common.listeners import Latest

_SILENT_SECONDS = 5.0
_log = logging.getLogger("robot_rl.nodes")


class RosLink:
    """A `LearnerLink` that never waits. Each status from the learner draws the next chunk."""

    def __init__(self, node: JobNode, cell_id: str) -> None:
        self._node, self._outbox = node, Outbox(node.job.learners_run, cell_id)
        self._signer = Signer.read(node.config.fleet.key_file)
        self._chunks = node.create_publisher(UInt8MultiArray, EPISODES, RELIABLE)
        node.create_subscription(String, STATUS, self._status_callback, LATCHED)
        self._arrived = Latest(node, UInt8MultiArray, WEIGHTS, LATCHED)
        self._weights: Weights | None = None
        self._unproven: tuple[Weights, dict[str, Any]] | None = None
        self._sender: dict[str, Any] = {}
        self._started_at, self._heard_at = node.clock.steady(), -math.inf
        self._fitting_session = ""
        self._excerpt: Callable[[], Episode] | None = None

    @property
    def unsent(self) -> int:
        """The episodes and notes that the learner has not listed."""
        return len(self._outbox)

    @property
    def updates(self) -> int:
        """The learner's, when it was last heard."""
        return self._outbox.status.get("updates", 0)

    def send(self, payload_id: str, load: Callable[[], bytes]) -> None:
        self._excerpt = None
        self._outbox.add(payload_id, load)
        if self.status():
            self._publish(self._outbox.next_message(self._node.clock.steady()))

    def offer(self, excerpt: Callable[[], Episode]) -> None:
        self._excerpt = excerpt  # it is packed later, so as not to stand between a frame and its command

    def catch_up(self, on_update: Callable[[], None]) -> None:
        """The learner has its own process."""

    def weights(self) -> Weights | None:
        """Only those of the learner that answers now, and never older ones than before."""
        message, self._arrived.message = self._arrived.message, None
        if message is not None:
            try:
                self._unproven = self._open(messages.to_bytes(message))
            except DataError as error:
                _log.warning("%s", error)
        # They may come before the status that vouches for their session.
        if self._unproven and self._unproven[1]["session"] == self._outbox.status.get("session"):
            (weights, sender), self._unproven = self._unproven, None
            if sender["session"] != self._sender.get("session") or sender["sequence"] > self._sender["sequence"]:
                self._weights, self._sender = weights, sender
        return self._weights

    def status(self) -> dict[str, Any] | None:
        return dict(self._outbox.status) if self._node.clock.steady() - self._heard_at < _SILENT_SECONDS else None

    def silence(self) -> float:
        return self._node.clock.steady() - max(self._heard_at, self._started_at)

    def _open(self, message: bytes) -> tuple[Weights, dict[str, Any]]:
        with container.reading(f"a message on {WEIGHTS}"):
            weights, sender = Weights.unpack(self._signer.verify(WEIGHTS, message))
            if sender["run_id"] != self._node.job.learners_run:
                raise DataError(f"it belongs to run {sender['run_id']}")
            if not all(np.isfinite(array).all() for array in weights.arrays.values()):
                raise DataError("it holds NaN or infinity")
            return weights, {key: sender[key] for key in ("session", "sequence")}

    def _status_callback(self, message: String) -> None:
        try:
            status = self._signer.verify_json(STATUS, message.data)
        except DataError:
            return  # the uplink says so
        outbox, now = self._outbox, self._node.clock.steady()
        refused_before = len(outbox.refused)
        if not outbox.accept_status(status):
            self._publish(outbox.handshake(status))
            return
        if status["session"] != self._fitting_session:
            self._node.config.spec.require_same(Spec.model_validate(status["spec"]), "The learner")
            self._fitting_session = status["session"]
        for payload_id, reason in list(outbox.refused.items())[refused_before:]:
            _log.warning("The learner refuses episode %s. %s", payload_id, reason)
        self._heard_at = now
        if self._excerpt and not outbox:
            outbox.add_excerpt(*pack_episode(self._excerpt(), EXCERPT))
            self._excerpt = None
        self._publish(outbox.next_message(now))

    def _publish(self, chunk: bytes | None) -> None:
        if chunk:
            self._chunks.publish(messages.bytes_message(self._signer.sign(EPISODES, chunk)))
