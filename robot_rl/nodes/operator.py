"""The simulated operator's node: it stands where a SpaceMouse would."""

from typing import Any

from sensor_msgs.msg import Joy

from robot_rl.core.state import SIMULATED_OPERATOR
from robot_rl.nodes.common import messages
from robot_rl.nodes.common.base import RELIABLE, JobNode, run_node
from robot_rl.nodes.common.listeners import LatestStatus
from robot_rl.nodes.common.truth import TruthListener
from robot_rl.processes.job import Job, arm_prefixes
from robot_rl.twin.realistic_operator import OPERATORS


class OperatorNode(JobNode):
    """Answers each ground truth with a report of each arm's stick, zeros included, and lets go between episodes."""

    def __init__(self, job: Job, context: Any) -> None:
        super().__init__("simulated_operator", job, context)
        task = self.config.task
        self._operator = OPERATORS[task.operator](
            task.twin_scene(), task.action_scale, demonstrate=job.kind == "record"
        )
        self._actor = LatestStatus(self, "actor/status")
        self._sticks = [self.create_publisher(Joy, f"{arm}teleop/joy", RELIABLE) for arm in arm_prefixes(self.config)]
        self._twin = TruthListener(self, then=self._truth_callback)

    def _truth_callback(self) -> None:
        actor, twin = self._actor.content, self._twin
        self._operator.attend(actor["start_seed"] if actor.get("phase") == "acting" and not twin.missing() else None)
        inputs = self._operator.inputs(lambda: twin.truth(actor["backward"]), twin.stamp)
        head = messages.header(self.clock.stamp(), SIMULATED_OPERATOR)
        for stick, done in zip(self._sticks, inputs, strict=True):
            stick.publish(messages.joy_message(done.axes, head, done.buttons()))


if __name__ == "__main__":
    run_node(OperatorNode)
