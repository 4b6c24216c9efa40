"""What a cell reports."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from robot_rl.core.pose import Array, Pose, from_rotvec
from robot_rl.core.spec import STATE, Spec

Image = NDArray[np.uint8]
"""RGB, of shape (height, width, 3)."""
Observation = dict[str, NDArray]
"""`state` as float32, and one `Image` for each camera."""

SIMULATED_OPERATOR = "simulated_operator"
"""The teleop source that is not a person."""
CONSOLE = "console"
"""The teleop source that is a page in a browser."""


def pose_in(state: NDArray) -> Pose:
    """The pose that leads an observation's `state`, relative to the episode's start."""
    return Pose.of(state[:3], from_rotvec(state[3:6]))


@dataclass(frozen=True, eq=False)
class Placement:
    """Where one arm's tool is, in the base frame, and how far its gripper is open, from 0 to 1, if that is known."""

    pose: Pose
    opening: float | None = None


def placements(spec: Spec, poses: Sequence[float], observation: Observation) -> list[Placement]:
    """For each arm. `poses` holds their positions and quaternions in a row, as an episode's `start_pose` does."""
    state, rows = observation[STATE], np.reshape(poses, (-1, 7))
    return [
        Placement(Pose.of(row[:3], row[3:]), None if columns.opening is None else float(state[columns.opening]))
        for row, (_, columns) in zip(rows, spec.layout, strict=True)
    ]


@dataclass(frozen=True, eq=False)
class ArmState:
    """The tool: `pose` in the base frame, `twist` (6,) and `wrench` (6,) in tool axes.

    The wrench is the environment's on the robot, about the tool point, in N and Nm.
    """

    pose: Pose
    twist: Array
    wrench: Array
    opening: float | None = None
    """Of the gripper, from 0, closed, to 1, open. None if there is none, or nobody listens to it."""
    joints: Mapping[str, float] = field(default_factory=dict)
    """Their positions by name, in rad or m, where they are known. Only a base policy in joint space acts on them."""


@dataclass(frozen=True, eq=False)
class Command:
    """What one arm is asked for: a base-frame `pose`, an `opening` from 0 to 1, a (6,) `wrench` in tool axes."""

    pose: Pose
    opening: float | None = None
    wrench: Array | None = None


@dataclass(frozen=True, eq=False)
class Reading:
    """The cell at one control step. `stamp` is the time of the oldest frame in it, in seconds."""

    stamp: float
    arms: Sequence[ArmState]
    images: dict[str, Image]
    success: bool
    """What the `success` topic says."""
    peak_force: float
    """The largest force reported since the previous reading, in N."""
    undone: bool = False
    """What `success/backward` says, in a task that runs both ways."""
    full_frames: dict[str, bytes] = field(default_factory=dict)
    """The uncropped JPEG behind the images, for each camera whose video is kept."""
    privileged: NDArray[np.float32] | None = None
    """The twin's ground truth, where a critic is to see it."""
    failed: bool = False
    """Whether the twin's scene has declared the episode lost."""
    collided: bool | None = None
    """Whether a tool has touched something in `Scene.keep_off` during the episode. None where nothing is."""


@dataclass(frozen=True, eq=False)
class Stick:
    """Teleop input: six `axes` from -1 to 1 along the base frame's axes."""

    axes: Array = field(default_factory=lambda: np.zeros(6))
    source: str = ""
    moved_at: float = 0.0
    """The stamp of the first report with these axes, in seconds."""
    grip: str = ""
    """A press that waits to be acted on: `close`, `open`, or `gripper` for whichever is due."""

    @property
    def active(self) -> bool:
        return bool(self.axes.any())

    @property
    def in_use(self) -> bool:
        """Whether it is pushed, or its gripper's button was pressed."""
        return self.active or bool(self.grip)
