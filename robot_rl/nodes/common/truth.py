"""The twin's ground truth, put together again from its topics."""

from collections.abc import Callable

from geometry_msgs.msg import PoseArray
from sensor_msgs.msg import JointState

from robot_rl.core.scene import Truth
from robot_rl.nodes.common import messages
from robot_rl.nodes.common.base import JobNode
from robot_rl.nodes.common.listeners import Latest, LatestStatus
from robot_rl.processes.job import arm_prefixes


class TruthListener:
    """For those who stand in for a person. No policy reads it."""

    def __init__(self, node: JobNode, then: Callable[[], None] = lambda: None) -> None:
        """`then` is called after each `twin/state`."""
        task = node.config.task
        self._watched = task.twin_scene().watched
        self._grippers = [Latest(node, JointState, f"{arm}gripper/joint_states") for arm in arm_prefixes(node.config)]
        self._poses = Latest(node, PoseArray, "twin/state", then=then)
        self._episode = LatestStatus(node, "twin/episode")
        self._needed = [self._poses, self._episode]
        if any(arm.moves_gripper for arm in task.arms):
            self._needed += self._grippers

    @property
    def stamp(self) -> float:
        return messages.stamp_of(self._poses.message)

    def missing(self) -> list[str]:
        """The topics without which there is no `truth` yet."""
        return [topic.topic for topic in self._needed if topic.message is None]

    def truth(self, backward: bool = False) -> Truth:
        poses, arms = list(map(messages.to_pose, self._poses.message.poses)), len(self._grippers)
        openings = [gripper.message.position[0] for gripper in self._grippers if gripper.message]
        bodies, episode = dict(zip(self._watched, poses[arms:], strict=True)), self._episode.content
        contacts = frozenset((first, second) for first, second in episode["contacts"])
        return Truth(poses[:arms], bodies, openings, backward, contacts, episode["memory"])
