"""The simulated operator at a SpaceMouse: what it decides leaves as the device's report bytes."""

import numpy as np

from robot_rl.core.scene import Truth
from robot_rl.nodes.common import messages
from robot_rl.twin.operator import SimulatedOperator

GO = 1  # the default button for start, confirm and success


def attend(probe, mouse, task, demonstrate, done, seconds):
    """Test the stick, press the button when asked, and demonstrate or take over, until `done`."""
    operator = SimulatedOperator(task.twin_scene(), task.action_scale, demonstrate)

    def act():
        actor = probe.actor.content
        phase = actor.get("phase")
        operator.attend(actor["start_seed"] if phase == "acting" else None)
        if phase in ("needs_start", "needs_confirm"):
            mouse.click(GO)
        if phase == "needs_stick":
            mouse.push(np.full(6, 0.5))
        elif probe.pose.message:
            truth = Truth([messages.to_pose(probe.pose.message.pose)], {})
            mouse.push(operator.inputs(lambda: truth, probe.clock.steady())[0].axes)

    timer = probe.create_timer(0.04, act)
    probe.expect(done, seconds)
    timer.cancel()
