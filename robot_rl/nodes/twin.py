"""The twin's node: the topics of its arms, grippers and cameras, in real time."""

from typing import Any

from geometry_msgs.msg import PoseArray, WrenchStamped
from sensor_msgs.msg import CameraInfo, Image, JointState
from std_msgs.msg import Bool, Float64MultiArray, String

from robot_rl.core.protocols import OWN_TASK
from robot_rl.core.scene import Truth
from robot_rl.drivers.base import ArmReport
from robot_rl.nodes.common import messages
from robot_rl.nodes.common.arm_topics import ArmTopics
from robot_rl.nodes.common.base import LATCHED, RELIABLE, JobNode, run_node
from robot_rl.nodes.common.listeners import LatestStatus
from robot_rl.nodes.twin_frames import TwinFrames
from robot_rl.processes.job import Job, arm_prefixes
from robot_rl.settings.cell_tasks import CellViews, camera_sources
from robot_rl.settings.twins import build_twin
from robot_rl.twin.arm import TwinArm
from robot_rl.twin.cameras import Cameras
from robot_rl.twin.simulation import TICK

_MAX_CATCH_UP = 5  # ticks; after a longer stall the lost time is dropped, so the arm never jumps
_SHARP_TICKS = (2, 3)  # after the policy's frames, when its command has gone and the next frames are not near


class TwinArmTopics(ArmTopics):
    """An arm of the twin also stands in for its gripper's node, and follows `target_wrench` if the task has one."""

    def __init__(self, node: JobNode, arm: TwinArm, prefix: str) -> None:
        robot = node.config.robot
        super().__init__(node, arm, arm.describe(robot.base_frame, robot.tool_frame), arm.joint_ranges, prefix)
        self._simulated = arm
        if arm.fingers:
            self._openings = node.create_publisher(JointState, f"{prefix}gripper/joint_states", RELIABLE)
            node.create_subscription(Float64MultiArray, f"{prefix}target_gripper", self._gripper_callback, RELIABLE)
        if node.config.task.wrench:
            node.create_subscription(WrenchStamped, f"{prefix}target_wrench", self._wrench_callback, RELIABLE)

    def publish_state(self, stamp: float) -> None:
        arm, state = self._simulated, self._simulated.state
        if state.opening is not None:
            self._openings.publish(
                messages.opening_message(state.opening, messages.header(stamp, self._robot.tool_frame))
            )
        self.publish(ArmReport(state.pose, state.twist, state.wrench, arm.joint_names, *arm.joints()), stamp)

    def _gripper_callback(self, message: Float64MultiArray) -> None:
        if len(message.data) == 1 and 0 <= message.data[0] <= 1:
            self._simulated.set_gripper(message.data[0])

    def _wrench_callback(self, message: WrenchStamped) -> None:
        if self._usable(message, self._robot.tool_frame):
            self._simulated.set_wrench(messages.to_wrench(message))


class TwinNode(JobNode):
    """Publishes state at 50 Hz, and images at the policy's rate. Its success stands in for a user's sensor."""

    def __init__(self, job: Job, context: Any) -> None:
        robot, tasks = job.config.robot, [config.task for config in job.cell_tasks.values()]
        cell, devices = CellViews(job.cell_tasks), camera_sources(job.cell_tasks)
        self._views = {name: view for name, view in cell.views.items() if cell.source_of(name) not in devices}
        self._scenes = {name: config.task.twin_scene() for name, config in job.tasks.items()}
        self._selected, self._two_way = OWN_TASK, any(task.two_way for task in tasks)
        self._twin = build_twin(job.config)
        self._cameras = Cameras(self._twin, self._views, robot.blank_cameras)
        self._cameras.capture()  # the first render compiles shaders
        super().__init__("twin", job, context, seeded=True)
        topics = {
            "success": Bool,
            **({"success/backward": Bool} if self._two_way else {}),
            "twin/state": PoseArray,
            **{f"camera/{name}/image_raw": Image for name in self._views},
            **{f"camera/{name}/camera_info": CameraInfo for name in self._views},
        }
        self._out = {topic: self.create_publisher(kind, topic, RELIABLE) for topic, kind in topics.items()}
        self._arms = [TwinArmTopics(self, *arm) for arm in zip(self._twin.arms, arm_prefixes(job.config), strict=True)]
        watched = job.has_operator and job.config.console.enabled and not robot.blank_cameras
        self._frames = TwinFrames(self, self._twin, map(cell.source_of, self._views)) if watched else None
        self._episode, self._last_episode = self.create_publisher(String, "twin/episode", LATCHED), ""
        self._controller = LatestStatus(self, "controller/state", self._follow_selection)
        self._actor = LatestStatus(self, "actor/status") if self._two_way else None
        self.offer("twin/reset", lambda: self._twin.lay_out(self.take_seed()))
        self._ticks_per_frame = round(1 / (max(task.rate_hz for task in tasks) * TICK))
        self._ticks, self._simulated_until = 0, self.clock.steady()
        self.create_timer(TICK, self._timer_callback)

    def problem(self) -> str:
        problems = [*(arm.fault for arm in self._twin.arms), *(arm.joint_limits.problem for arm in self._arms)]
        return "; ".join(filter(None, problems))

    def close(self) -> None:
        super().close()
        self._cameras.close()
        if self._frames:
            self._frames.close()

    def _follow_selection(self) -> None:
        """Between skills the last one's scene stays."""
        before, self._selected = self._selected, self._controller.content.get("selected", OWN_TASK)
        if self._selected != before and self._selected in self._scenes:
            self._twin.adopt(self._scenes[self._selected])
            self._twin.begin_episode()

    def _timer_callback(self) -> None:
        due = round((self.clock.steady() - self._simulated_until) / TICK)
        if due <= 0:
            return
        self._simulated_until += due * TICK
        stamp, frames_before = self.clock.stamp(), self._ticks // self._ticks_per_frame
        self._ticks += due
        if self._actor:
            self._twin.turn(self._actor.content.get("backward", False))
        for _ in range(min(due, _MAX_CATCH_UP)):
            self._twin.tick()
        if self._controller.content.get("mode") == "reset":  # also one that leaves the scene as it is
            self._twin.begin_episode()
        self._publish_state(stamp)
        if self._ticks // self._ticks_per_frame > frames_before:
            self._publish_images(stamp)
        elif self._frames and due == 1 and self._ticks % self._ticks_per_frame in _SHARP_TICKS:
            self._frames.publish_next(stamp)

    def _publish_state(self, stamp: float) -> None:
        twin = self._twin
        self._out["success"].publish(Bool(data=twin.succeeded()))
        if self._two_way:
            self._out["success/backward"].publish(Bool(data=twin.succeeded(backward=True)))
        for arm in self._arms:
            arm.publish_state(stamp)
        truth, base = twin.truth(), messages.header(stamp, self.config.robot.base_frame)
        self._publish_episode(truth)
        self._out["twin/state"].publish(messages.poses_message([*truth.tools, *truth.bodies.values()], base))

    def _publish_episode(self, truth: Truth) -> None:
        outcome = {"failed": self._twin.failed, "collided": self._twin.collided}
        message = messages.json_message({"contacts": sorted(truth.contacts), "memory": dict(truth.memory), **outcome})
        if message.data != self._last_episode:
            self._last_episode = message.data
            self._episode.publish(message)

    def _publish_images(self, stamp: float) -> None:
        heads = {name: messages.header(stamp, f"{view.source or name}_optical") for name, view in self._views.items()}
        for name, image in self._cameras.capture().items():
            self._out[f"camera/{name}/image_raw"].publish(messages.image_message(image, heads[name]))
        for name, view in self._views.items():
            info = messages.camera_info_message(view, self._cameras.intrinsics(name), heads[name])
            self._out[f"camera/{name}/camera_info"].publish(info)


if __name__ == "__main__":
    run_node(TwinNode)
