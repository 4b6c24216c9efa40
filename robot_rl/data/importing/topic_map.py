"""Which topics of a bag hold what. docs/data.md explains each key."""

import re
from collections.abc import Collection

from pydantic import Field, model_validator

from robot_rl.core.errors import DataError
from robot_rl.core.units import Seconds
from robot_rl.data.importing.arm_state import ArmKeys

_OURS = {
    "pose": "current_pose",
    "twist": "current_twist",
    "wrench": "wrench",
    "gripper": "gripper/joint_states",
    "command": "command/pose",
    "gripper_command": "command/gripper",
    "success": "success",
}


class TopicMap(ArmKeys):
    """A step begins with each message of `command` or `action`."""

    pose: str | None = None
    twist: str | None = None
    wrench: str | None = None
    gripper: str | None = None
    gripper_joint: str | None = None
    state: tuple[str, ...] = ()
    cameras: dict[str, str] = {}
    command: str | None = None
    action: str | None = None
    gripper_command: str | None = None
    reward: str | None = None
    success: str | None = None
    running: str | None = None
    takeover: str | None = None
    gap_seconds: Seconds = Field(0.5, gt=0, le=3600)

    @model_validator(mode="after")
    def _check(self) -> "TopicMap":
        if bool(self.command) == bool(self.action):
            raise ValueError("it needs either 'command', a topic of target poses, or 'action', a topic of numbers")
        if not (self.observed or self.cameras):
            raise ValueError("it needs 'pose', 'state' or 'cameras'")
        if self.gripper_joint and not self.gripper:
            raise ValueError("'gripper_joint' needs 'gripper', a topic of JointState")
        self.check_gripper()
        return self

    @property
    def observed(self) -> dict[str, str]:
        """The topics of the state, by name, in the order in which they are joined."""
        named = {name: getattr(self, name) for name in ("pose", "twist", "wrench", "gripper")}
        return {name: topic for name, topic in named.items() if topic} | {topic: topic for topic in self.state}

    @classmethod
    def of_our_cell(cls, topics: Collection[str]) -> "TopicMap":
        """The map for a bag of a cell's own topics, in any one namespace."""
        spaces = [topic.removesuffix(_OURS["command"]) for topic in topics if topic.endswith("/" + _OURS["command"])]
        if len(spaces) != 1 or spaces[0] + _OURS["pose"] not in topics:
            raise DataError(f"it needs a topic map, as topics=FILE.yaml. It has: {', '.join(sorted(topics))}")
        found = {name: spaces[0] + topic for name, topic in _OURS.items() if spaces[0] + topic in topics}
        views = (re.fullmatch(re.escape(spaces[0]) + r"camera/(\w+)/image_raw", topic) for topic in topics)
        cameras = {view[1]: view[0] for view in views if view}
        # A gripper that was never told anything has no such topic.
        gripper = (
            {"gripper_command": spaces[0] + _OURS["gripper_command"], "gripper_open": 1} if "gripper" in found else {}
        )
        return cls.model_validate({**found, **gripper, "cameras": cameras, "twist_axes": "tool", "wrench_axes": "tool"})
