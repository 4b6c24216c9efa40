"""A node from which tests watch and call a running job, as a user's node would."""

import time
from contextlib import closing, contextmanager

import numpy as np
from geometry_msgs.msg import PoseStamped
from rcl_interfaces.srv import SetParameters
from sensor_msgs.msg import Joy
from std_srvs.srv import Trigger

from robot_rl.acting.operator_requests import REQUESTS
from robot_rl.nodes.common import messages
from robot_rl.nodes.common.base import RELIABLE, JobNode, ros_context
from robot_rl.nodes.common.listeners import Latest, LatestStatus
from robot_rl.processes.job import Job
from robot_rl.settings.loading import load_config

_SERVICES = (
    "reset",
    "controller/stop",
    "controller/hold",
    "controller/resume",
    *(f"operator/{name}" for name in REQUESTS),
)


class Probe(JobNode):
    def __init__(self, namespace, context):
        super().__init__("probe", Job.create("env", load_config([f"namespace={namespace}"])), context)
        # Before the subscriptions, as `JobNode.call` explains.
        self._triggers = {service: self.create_client(Trigger, service) for service in _SERVICES}
        self._reset_parameters = self.create_client(SetParameters, "reset/set_parameters")
        self.actor, self.learner, self.controller = (
            LatestStatus(self, topic) for topic in ("actor/status", "learner/status", "controller/state")
        )
        self.pose = Latest(self, PoseStamped, "current_pose")

    @property
    def position(self):
        self.expect(lambda: self.pose.message)  # topics are discovered in any order
        return messages.to_pose(self.pose.message.pose).position

    def expect(self, condition, seconds=60):
        assert self.spin_until(condition, seconds), (self.actor.content, self.controller.content)

    def expect_phase(self, phase):
        self.expect(lambda: self.actor.content.get("phase") == phase)

    def expect_mode(self, mode):
        self.expect(lambda: self.controller.content.get("mode") == mode)

    def ask(self, service):
        """Call a Trigger once, when its server has shown that it knows where to reply."""
        if service == "reset":
            self.call_until_answered(self._reset_parameters, SetParameters.Request(), 60)  # it sets nothing
        else:
            status = self.actor if service.startswith("operator/") else self.controller
            self.expect(lambda: status.age < 1)
        client = self._triggers[service]
        self.expect(client.service_is_ready)
        self.trigger(client, 20)

    def header(self, frame="base"):
        return messages.header(self.clock.stamp(), frame)


@contextmanager
def probing(namespace):
    with ros_context() as context, closing(Probe(namespace, context)) as probe:
        yield probe


@contextmanager
def swaying(namespace):
    """A probe whose `stick` moves the tool to and fro during episodes."""
    with probing(namespace) as probe:
        sticks = probe.create_publisher(Joy, "teleop/joy", RELIABLE)

        def report():
            push = 0.8 * np.sign(np.sin(8 * time.time())) if probe.actor.content.get("phase") == "acting" else 0.0
            sticks.publish(messages.joy_message(np.array([0, push, 0, 0, 0, 0]), probe.header("stick")))

        probe.stick = probe.create_timer(0.02, report)
        yield probe
