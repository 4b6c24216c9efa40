"""Kills or freezes a node while the arm moves, and watches the arm come to rest."""

import os
import signal
import time
from contextlib import ExitStack
from unittest import mock

import numpy as np
from fake_hid import Mouse
from geometry_msgs.msg import PoseStamped
from helpers import unique_namespace
from probe import probing
from scripted_hand import GO

from robot_rl.core.pose import norm
from robot_rl.nodes.common import messages
from robot_rl.processes.job import Job
from robot_rl.processes.supervisor import Supervisor
from robot_rl.settings.loading import load_config

AT_REST = 0.002  # m from where it ends up
CELL = [
    "task=reach_pose",
    "task.workspace.low=[0.4,-0.4,0.4]",
    "task.workspace.high=[0.7,0.4,0.6]",
    "task.action_scale.translation=0.01",
    "task.gains.clip=0.005",
    "task.max_steps=2000",
    "teleop=spacemouse",
    "robot.attended=true",
    "camera.names=[eye]",
    "camera.sources.eye.kind=plugin",
    "camera.sources.eye.driver=plugins:StripeCamera",
    "episodes=1000",
    "recovery.restarts=1000",
]


def coming_to_rest(path, struck):
    """The speed at the time `struck` (m/s), the way gone after it (m), and the time until the tool is at rest (s)."""
    (earlier, there), (last, here) = [sample for sample in path if sample[0] <= struck][-6::5]
    after = [(struck, here), *(sample for sample in path if struck < sample[0] < struck + 1.0)]
    moving = [index for index, (_, position) in enumerate(after) if norm(position - after[-1][1]) > AT_REST]
    return {
        "speed": norm(here - there) / (last - earlier),
        "metres": max(norm(position - here) for _, position in after),
        "seconds": after[moving[-1] + 1][0] - struck if moving else 0.0,
    }


class HoldRig(ExitStack):
    """The nodes of a recording, with nobody to stop the others when one dies: each guard stands alone.

    A killed node is replaced only when the next trial begins.
    """

    def __init__(self, folder, seed=0):
        super().__init__()
        self.mouse, namespace = Mouse(folder / "hid"), unique_namespace()
        job = Job.create("record", load_config([*CELL, f"namespace={namespace}"]), folder=folder / "demos")
        with mock.patch.dict(os.environ, self.mouse.environment):
            self.nodes = Supervisor(job)
        self.callback(self.nodes.stop)
        self.probe, self.axes, self.path = self.enter_context(probing(namespace)), np.zeros(6), []
        self.probe.create_timer(0.02, self._work_the_stick)
        self.probe.create_subscription(PoseStamped, "current_pose", self._pose_callback, 100)
        self._rng = np.random.default_rng(seed)

    def trial(self, victim, how, during_reset=False):
        probe = self.probe
        self.nodes.check()

        def under_way():
            # A node that has just thawed may still end the episode, and the stick must be let go for the next.
            acting = probe.actor.content.get("phase") == "acting" and probe.pose.message
            self.axes[1] = -1 if acting else 0
            # A dead node's last status still says that all is well.
            commanded = probe.controller.content.get("mode") == "command" and probe.controller.age < 0.3
            return acting and commanded and probe.position[1] < (-0.08 if during_reset else -0.015)

        probe.expect(under_way)
        if during_reset:
            self.axes[1] = 0
            probe.spin_for(0.1)
            probe.ask("operator/discard")
            probe.expect(lambda: probe.controller.content["mode"] == "reset" and probe.position[1] > -0.075)
        probe.spin_for(self._rng.uniform(0.05, 0.15))  # anywhere in the control period
        struck = time.time()
        os.kill(self.nodes.pids[victim], how)
        probe.spin_for(1.0)
        self.axes[1] = 0
        if how == signal.SIGSTOP:
            os.kill(self.nodes.pids[victim], signal.SIGCONT)
            probe.spin_for(0.3)
            if probe.actor.content["phase"] == "acting":
                self.mouse.click(0)
                probe.spin_until(lambda: probe.actor.content["phase"] != "acting", 2.0)
        return coming_to_rest(self.path, struck)

    def kill_arm(self):
        """Whether the controller latches a stop."""
        os.kill(self.nodes.pids["twin"], signal.SIGKILL)
        return self.probe.spin_until(lambda: "no arm state" in self.probe.controller.content["reason"], 2.0)

    def _pose_callback(self, message):
        self.path.append((messages.stamp_of(message), messages.to_pose(message.pose).position))

    def _work_the_stick(self):
        phase = self.probe.actor.content.get("phase")
        if phase in ("needs_start", "needs_confirm") and not self.axes.any():
            self.mouse.click(GO)
        self.mouse.push(np.full(6, 0.5) if phase == "needs_stick" else self.axes)
