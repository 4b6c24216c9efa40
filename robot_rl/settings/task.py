"""The settings of a task."""

import itertools
import os
from typing import Any, Literal

import numpy as np
from pydantic import Field, ValidationError, field_validator, model_validator

from robot_rl.acting.stuck import StuckSettings
from robot_rl.control.reset_settings import ResetSettings
from robot_rl.control.workspace import Workspace
from robot_rl.core.errors import ConfigError
from robot_rl.core.goal import Goal
from robot_rl.core.pose import Pose
from robot_rl.core.scene import Scene
from robot_rl.core.settings import Settings, SparseSettings
from robot_rl.core.spec import ActionScale, Gains, WrenchScale
from robot_rl.core.units import Hertz, Newtons
from robot_rl.outside.settings import GymSettings
from robot_rl.twin.scenes import find_scene
from robot_rl.twin.scenes.reach import FixedGoal

_MAX_ARM_RATE = 50
_TURN_ROUNDING = 0.005  # rad, for a quaternion that is written with three decimals
_ARM_KEYS = (
    "scene", "goal", "gripper", "two_way", "action_scale", "wrench", "gains", "workspace", "reset", "second_arm",
    "stuck", "operator", "force_limit", "after",
)  # fmt: skip
# Every arm's task has these two, so the arm's code never checks for them. A Gymnasium task's are never read or stored.
_NO_ARM = {"workspace": {"low": (0, 0, 0), "high": (0.1, 0.1, 0.1)}, "reset": {"position": (0.05, 0.05, 0.05)}}


class SecondArm(Settings):
    """Where the second arm works. It answers actions as the first does."""

    workspace: Workspace
    """Takes the keys of `task.workspace`, for a second arm."""
    reset: ResetSettings
    """Takes the keys of `task.reset`, for a second arm."""


class TaskSettings(SparseSettings):
    """What to do, where, and how the arm answers actions. With `gym`, a Gymnasium environment stands for all that."""

    name: str = Field(pattern=r"^[\w-]{1,64}$")
    """Stored with episodes, which must match it."""
    scene: str | None = None
    """The twin's scene: a packaged task's name, or your own as `file.py:Class`."""
    operator: Literal["brisk", "realistic"] = "brisk"
    """The simulated operator. `realistic` is slower, pauses, slips, and takes over later and for longer."""
    goal: Goal | None = None
    gripper: bool = False
    """The policy and the operator work the gripper."""
    two_way: bool = False
    """Episodes do and undo the task in turn."""
    rate_hz: Hertz = Field(10.0, ge=1, le=1000)
    """Steps a second. An arm's is at most 50, and on the twin it must divide 50."""
    max_steps: int = Field(100, ge=1, le=2000)
    """Until a time-out."""
    force_limit: Newtons | None = Field(None, ge=1, le=500)
    """What the parts can bear. The default agent learns to stay below it; only `safety` enforces a limit."""
    action_scale: ActionScale = ActionScale()
    wrench: WrenchScale | None = None
    gains: Gains = Gains()
    workspace: Workspace
    reset: ResetSettings
    after: str | None = Field(None, min_length=1)
    """The policy of the skill before this one. Its reset, and then its success, take the place of `reset`."""
    second_arm: SecondArm | None = None
    stuck: StuckSettings | None = StuckSettings()
    gym: GymSettings | None = None

    def _unused_keys(self) -> tuple[str, ...]:
        if self.gym:
            return _ARM_KEYS
        newer = {"operator": self.operator == "brisk", "force_limit": self.force_limit is None, "after": not self.after}
        return ("gym", *(key for key, is_default in newer.items() if is_default))

    @field_validator("after")
    @classmethod
    def _make_absolute(cls, path: str | None) -> str | None:
        """The nodes run in another folder."""
        return path and os.path.abspath(os.path.expanduser(path))

    @model_validator(mode="before")
    @classmethod
    def _leave_out_the_arm(cls, keys: Any) -> Any:
        if not isinstance(keys, dict) or keys.get("gym") is None:
            return keys
        if unused := [key for key in _ARM_KEYS if key in keys]:
            raise ValueError(f"task.{unused[0]} is for an arm, and task.gym names a Gymnasium environment")
        return keys | _NO_ARM

    @model_validator(mode="after")
    def _check(self) -> "TaskSettings":
        if self.rate_hz > _MAX_ARM_RATE and not self.gym:
            raise ValueError(f"an arm's task.rate_hz is at most {_MAX_ARM_RATE}, not {self.rate_hz:g}")
        space, reset = self.workspace, self.reset
        starts = [reset.position + np.multiply(signs, reset.jitter) for signs in itertools.product((-1, 1), repeat=3)]
        moves = {name: step.pose(space.centre) for name, step in reset.named_steps() if step.move}
        if reset.room and min(reset.room.depth(space.low), reset.room.depth(space.high)) < -1e-9:
            raise ValueError("reset.room must contain the workspace")
        places = {
            "reset.position, with reset.jitter,": (starts, space),
            "reset.waypoints": (reset.waypoints, self.reset_workspace),
            **{name: ([pose.position], self.reset_workspace) for name, pose in moves.items()},
            "goal.position": ([self.goal.position] if self.goal else [], space),
        }
        for key, (points, allowed) in places.items():
            if any(allowed.depth(point) < -1e-9 or allowed.intrusion(point) for point in points):
                box = "the workspace" if allowed is space else "reset.room"
                raise ValueError(f"{key} must lie inside {box}, and outside its keep_out boxes")
        for name, pose in moves.items():
            if space.excess(pose)[1] > _TURN_ROUNDING:
                raise ValueError(f"{name} turns the tool further than workspace.max_rotation allows")
        if self.goal and self.goal.reached(self.start):
            raise ValueError("reset.position is within goal.tolerance of the goal, so every episode would succeed")
        if self.goal and space.excess(self.goal.pose)[1] >= self.goal.rotation_tolerance:
            raise ValueError("workspace.max_rotation does not let the tool turn to goal.orientation")
        if self.second_arm:
            try:
                TaskSettings.model_validate(dict(self.arms[1]))
            except ValidationError as error:
                raise ValueError(f"second_arm.{error.errors()[0]['ctx']['error']}") from None
        return self

    @property
    def arms(self) -> list["TaskSettings"]:
        """The task as each arm alone sees it."""
        if not self.second_arm:
            return [self]
        first = self.model_copy(update={"second_arm": None})
        return [first, first.model_copy(update={"goal": None, **dict(self.second_arm)})]

    @property
    def reset_workspace(self) -> Workspace:
        """Where a reset may take the tool. Its turns and its boxes to keep out of are the policy's."""
        room = self.reset.room
        return self.workspace.model_copy(update={"low": room.low, "high": room.high}) if room else self.workspace

    @property
    def start(self) -> Pose:
        return Pose.of(self.reset.position, self.workspace.centre)

    @property
    def directions(self) -> tuple[bool, ...]:
        """The values that an episode's `backward` takes."""
        return (False, True) if self.two_way else (False,)

    @property
    def moves_gripper(self) -> bool:
        return self.gripper or self.reset.moves_gripper

    def twin_scene(self) -> Scene:
        """Raises `ConfigError` if the twin cannot stage this task."""
        if self.gym:
            raise ConfigError(f"task={self.name} is the Gymnasium environment {self.gym.id}, which has no twin.")
        if self.scene is None and self.goal:
            return FixedGoal(self.goal, self.moves_gripper)
        if self.scene is None:
            raise ConfigError("The twin needs task.scene or task.goal. For a real arm, choose another robot=.")
        return find_scene(self.scene)
