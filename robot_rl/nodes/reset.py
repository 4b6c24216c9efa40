"""The reset's node: the `reset` service replies once the arm rests at a fresh start."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from geometry_msgs.msg import PoseStamped
from rcl_interfaces.srv import SetParameters
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray
from std_srvs.srv import Trigger

from robot_rl.control.reset import CALLED_OFF, ResetMotion
from robot_rl.core import signals
from robot_rl.core.errors import RobotError
from robot_rl.core.pose import Pose
from robot_rl.core.protocols import OWN_TASK
from robot_rl.core.state import ArmState
from robot_rl.jobs.build import build_reset
from robot_rl.nodes.common import messages
from robot_rl.nodes.common.base import JOY, RELIABLE, JobNode, PolledNode, run_node
from robot_rl.nodes.common.listeners import ArmListener, Latest, LatestStatus, listen_to_teleop
from robot_rl.processes.job import Job

_STATE_SECONDS, _TARE_SECONDS = 1.0, 0.25
_GRIPPER_GRACE = 0.5  # s: one may report as seldom as that, and nobody listens between resets
_ACTOR_PATIENCE = 0.75  # of the command timeout: the rest is for the message to reach the arm


class ResetWorker(PolledNode):
    """The reset's topics. They are on a second node so that the service can spin them while it works."""

    def __init__(self, job: Job, context: Any) -> None:
        super().__init__("reset_worker", job, context)
        self._arm, self._teleop = ArmListener(self), listen_to_teleop(self)
        self._controller = LatestStatus(self, "controller/state")
        self._poses = self.create_publisher(PoseStamped, "reset/pose", RELIABLE)
        self._grips = self.create_publisher(Float64MultiArray, "reset/gripper", RELIABLE)
        resets = [config.task.reset for config in job.cell_tasks.values()]
        grips = any(reset.moves_gripper for reset in resets)
        self._gripper = Latest(self, JointState, "gripper/joint_states") if grips else None
        self._selected = OWN_TASK
        self._finished = 0
        self._actor, self._for_actor = LatestStatus(self, "actor/status"), False
        self._hold = self.create_client(Trigger, "controller/hold")
        tares = self.config.robot.has_driver and self.config.robot.tare
        self._tare = self.create_client(Trigger, "arm/tare") if tares else None
        self._scene = None
        if any(reset.scene for reset in resets) and (scene := self.config.robot.scene_node):
            self._scene = (
                self.create_client(SetParameters, f"{scene}/set_parameters"),
                self.create_client(Trigger, f"{scene}/reset"),
            )

    def reset(self, seed: int) -> str:
        """Move the arm, then have the scene's node, if there is one, lay out the scene."""
        clock = self.clock
        # What queued up since the last reset is out of date. A stick that is still pushed will say so again.
        for _ in range(JOY.depth):
            self.take_newest()
        self._teleop.forget()
        actor = self._actor.content
        self._for_actor = actor.get("phase") == "resetting" and clock.stamp() - actor["stamp"] < _STATE_SECONDS
        self._selected = self._controller.content.get("selected", OWN_TASK)
        if not (config := self.job.cell_tasks.get(self._selected)):
            raise RobotError("This cell serves skills. Call skills/NAME/reset.")
        self._move(build_reset(config, seed, clock, self._finished))
        if self._tare:
            # Here, because the arm's node may have started with the tool still in a hole.
            self.trigger(self._tare)
            self.spin_for(_TARE_SECONDS)
        if self._scene and config.task.reset.scene:
            self.send_seed(self._scene[0], seed)
            self.trigger(self._scene[1])
        # The controller drops commands until it has seen the reset end.
        handed_back = self.spin_until(
            lambda: self._controller.content["mode"] != "reset", config.safety.command_timeout + _STATE_SECONDS
        )
        if not handed_back:
            raise RobotError("The controller stays in mode 'reset': something else publishes on reset/pose.")
        self._finished += 1
        return "At the start."

    def _move(self, motion: ResetMotion) -> None:
        moving, opening = False, None
        try:
            while True:
                pose = motion.step(self._next_state(), self.clock.steady(), self._teleop.stick())
                # Also at the end: fingers that seem to be there may still have an episode's last command to obey.
                if motion.opening is not None and motion.opening != opening:
                    opening = motion.opening
                    self._grips.publish(messages.values_message([opening]))
                if pose is None:
                    return
                self._ask_for(pose)
                moving = True
        except RobotError:
            if moving and self._hold.service_is_ready():  # else the arm would carry on until the controller's timeout
                with suppress(RobotError):
                    self.trigger(self._hold, _STATE_SECONDS)
            raise

    def _ask_for(self, pose: Pose) -> None:
        head = messages.header(self.clock.stamp(), self.config.robot.base_frame)
        self._poses.publish(messages.pose_message(pose, head))

    def _next_state(self) -> ArmState:
        gripper = self._gripper
        if gripper and not self.spin_until(lambda: gripper.age < _STATE_SECONDS, _GRIPPER_GRACE):
            raise RobotError("The reset uses a gripper, and gripper/joint_states is silent.")
        last = self._arm.pose.heard_at
        if not self.spin_until(
            lambda: self._arm.pose.heard_at > last and max(self._arm.age, self._controller.age) < _STATE_SECONDS,
            _STATE_SECONDS,
        ):
            raise RobotError("The reset hears nothing from the arm or the controller.")
        if self._controller.content["mode"] == "stopped":
            raise RobotError(f"The controller has stopped: {self._controller.content['reason']}.")
        if self._for_actor and self._actor.age > _ACTOR_PATIENCE * self.config.safety.command_timeout:
            raise RobotError("The actor that asked for the reset has fallen silent.")
        switched = self._controller.content.get("selected", OWN_TASK) != self._selected
        if switched or (self._for_actor and self._actor.content["phase"] != "resetting"):
            raise RobotError(CALLED_OFF)
        if signals.stop_requested():
            raise RobotError("The reset node is shutting down.")
        return replace(self._arm.state(), opening=gripper.message.position[0] if gripper else None)


class ResetNode(JobNode):
    """Serves `reset`. Its `start_seed` parameter fixes the start."""

    def __init__(self, job: Job, context: Any) -> None:
        super().__init__("reset", job, context, seeded=True)
        self._worker = ResetWorker(job, context)
        self.offer("reset", lambda: self._worker.reset(self.take_seed()))

    def close(self) -> None:
        self._worker.close()
        super().close()


if __name__ == "__main__":
    run_node(ResetNode)
