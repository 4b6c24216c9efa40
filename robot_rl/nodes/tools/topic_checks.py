"""Listens to topics, and judges their rates, gaps, frames, clocks and publishers. It publishes nothing."""

import time
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped, TwistStamped, WrenchStamped
from rclpy.qos import QoSCompatibility, qos_check_compatible
from sensor_msgs.msg import JointState

from robot_rl.evaluation.findings import Findings
from robot_rl.nodes.common import messages
from robot_rl.nodes.common.base import JOY, JobNode

MAX_FORCE_AT_REST = 5.0  # N
_MIN_STATE_RATE = 40.0  # Hz
_MAX_STAMP_AHEAD = 0.02  # s
_CLOCK_FIX = (
    "Stamp with the system's time, without use_sim_time, and synchronise the machines, with chrony for example."
)


@dataclass
class Watched:
    """A topic, what is asked of it (Hz, s), and what has arrived."""

    topic: str
    kind: type
    min_rate: float
    max_gap: float
    silent_fix: str
    frame: tuple[str, str] | None = None
    """The frame that it must be in, and the key that says so."""
    needed: bool = True
    message: Any = None
    arrivals: list[float] = field(default_factory=list)
    delays: list[float] = field(default_factory=list)

    def listen(self, node: JobNode) -> "Watched":
        node.create_subscription(self.kind, self.topic, self._callback, JOY)
        return self

    def _callback(self, message: Any) -> None:
        self.message = message
        self.arrivals.append(time.monotonic())
        if hasattr(message, "header"):
            self.delays.append(time.time() - messages.stamp_of(message))

    def judge(self, findings: Findings, since: float, until: float) -> None:
        """Add the findings for the arrivals between two times of the steady clock."""
        arrivals = [arrival for arrival in self.arrivals if since <= arrival <= until]
        if not arrivals:
            findings.add(f"{self.topic} rate", False, "nothing arrives", self.silent_fix, self.needed)
            return
        rate, gap = len(arrivals) / (until - since), float(np.diff([since, *arrivals, until]).max())
        fix = f"Publish at {self.min_rate:.3g} Hz or more, and see that the machine is not overloaded."
        findings.add(f"{self.topic} rate", rate >= self.min_rate, f"{rate:.1f} Hz", fix, self.needed)
        fix = f"Gaps over {self.max_gap:g} s stop the arm. Check the device's cable and the machine's load."
        findings.add(f"{self.topic} gaps", gap <= self.max_gap, f"at most {1000 * gap:.0f} ms", fix, self.needed)
        if self.delays:
            delay = float(np.median(self.delays))
            sound = -_MAX_STAMP_AHEAD < delay < self.max_gap
            findings.add(f"{self.topic} clock", sound, f"stamps are {1000 * delay:.0f} ms old", _CLOCK_FIX, self.needed)
        if self.frame:
            found, (wanted, key) = self.message.header.frame_id, self.frame
            fix = f"Publish it in '{wanted}', or correct {key}."
            findings.add(f"{self.topic} frame", found == wanted, f"'{found}'", fix, self.needed)


def watch_arm(node: JobNode) -> list[Watched]:
    """The pose, the twist, the wrench and the joints."""
    robot, gap = node.config.robot, node.config.safety.state_timeout
    base, tool = (robot.base_frame, "robot.base_frame"), (robot.tool_frame, "robot.tool_frame")
    fix = "Start the arm's node, with robot-rl cell for example, and check namespace= and ROS_DOMAIN_ID."
    topics = [
        Watched("current_pose", PoseStamped, _MIN_STATE_RATE, gap, fix, base),
        Watched("current_twist", TwistStamped, _MIN_STATE_RATE, gap, fix, tool),
        Watched("wrench", WrenchStamped, _MIN_STATE_RATE, gap, fix, tool),
        Watched("joint_states", JointState, 1.0, 1.0, fix, needed=False),
    ]
    return [topic.listen(node) for topic in topics]


def judge_graph(node: JobNode, findings: Findings, topics: list[str], shared: list[str]) -> None:
    """QoS on all of them, and rival publishers on those that are not `shared`."""
    mismatches, rivals = [], []
    for topic in [*topics, *shared]:
        name = node.resolve_topic_name(topic)
        publishers = node.get_publishers_info_by_topic(name)
        if len(publishers) > 1 and topic not in shared:
            rivals.append(f"{topic} from {' and '.join(sorted(each.node_name for each in publishers))}")
        mismatches += [
            f"{topic} from {sender.node_name} to {receiver.node_name}"
            for sender in publishers
            for receiver in node.get_subscriptions_info_by_topic(name)
            if qos_check_compatible(sender.qos_profile, receiver.qos_profile)[0] == QoSCompatibility.ERROR
        ]
    fix = "Stop the extra node, or give each cell its own namespace=."
    findings.add("rival publishers", not rivals, "; ".join(rivals) or "none", fix)
    fix = "Nothing arrives there. Publish reliable, or subscribe best-effort and volatile."
    findings.add("QoS", not mismatches, "; ".join(mismatches) or "every pair fits", fix)
