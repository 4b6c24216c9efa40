"""What a policy's inputs and outputs mean. Data and policies fit a robot only if the specs are equal."""

from collections.abc import Iterator
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import AfterValidator, Field, NonNegativeFloat

from robot_rl.core.errors import DataError
from robot_rl.core.settings import Settings, SparseSettings, describe_differences
from robot_rl.core.units import Metres, Plausible, Radians, Unit

STATE = "state"
"""The observation key of the arm's state. Every other key is a camera's name."""
STATE_SIZE = 18
"""For each arm: pose relative to the episode's start (6), twist (6) and wrench (6) in tool axes."""
ACTION_SIZE = 6
"""For each arm: translation (3) and rotation vector (3) in tool axes, each from -1 to 1.

A gripper adds one value to the action, and its opening to the state.
"""
ARMS = ("arm", "second")
"""The arms' names in a spec. The second's topics are in a namespace of its name."""
OPERATOR_VIEW = "operator_view"
"""The twin's camera that looks at the workspace from where an operator would stand."""
_MIN_CROP = 0.02


def _check_crop(box: tuple[float, ...]) -> tuple[float, ...]:
    left, top, right, bottom = box
    if min(box) < 0 or max(box) > 1 or min(right - left, bottom - top) < _MIN_CROP:
        raise ValueError(f"a box is left, top, right, bottom, from 0 to 1, and at least {_MIN_CROP} wide and high")
    return box


CropBox = Annotated[tuple[float, float, float, float], AfterValidator(_check_crop)]
"""Left, top, right and bottom, as shares of the frame, so that a crop outlives a change of resolution."""
WHOLE_FRAME = (0.0, 0.0, 1.0, 1.0)
_Magnitudes = tuple[NonNegativeFloat, NonNegativeFloat, NonNegativeFloat]


class ActionScale(Settings):
    """The target's offset from the measured pose at an action of 1, in m and rad."""

    translation: Metres = Field(0.01, gt=0, le=0.1)
    """The target's offset from the tool at an action of 1."""
    rotation: Radians = Field(0.06, gt=0, le=0.5)
    """The target's turn from the tool at an action of 1."""


class Gains(Settings):
    """Cartesian impedance. The clips (m, rad) bound the spring's stretch along each base axis."""

    stiffness: Annotated[float, Unit("N/m"), Plausible(10, 5000)] = Field(2000.0, gt=0, le=5000)
    """Of the spring between the target and the tool."""
    damping: Annotated[float, Unit("N s/m")] = Field(89.0, gt=0, le=300)
    """At least half the square root of the stiffness."""
    rotation_stiffness: Annotated[float, Unit("Nm/rad"), Plausible(0.5, 300)] = Field(75.0, gt=0, le=300)
    """SERL's 150 is 75 here."""
    rotation_damping: Annotated[float, Unit("Nm s/rad")] = Field(7.0, gt=0, le=20)
    """At least a tenth of the square root of the rotation stiffness."""
    clip: Metres = Field(0.005, gt=0, le=0.1)
    """The spring's largest stretch on each axis."""
    rotation_clip: Radians = Field(0.06, gt=0, le=0.5)
    """The spring's largest twist on each axis."""

    def _implausible(self) -> Iterator[tuple[str, str]]:
        # A damping ratio of about 0.1, for an arm that feels like 6 kg and 0.25 kg m² at the tool.
        if self.damping < (least := 0.5 * self.stiffness**0.5):
            yield "damping", f"it is in N s/m, not a ratio, and under {least:.3g} the arm would swing"
        if self.rotation_damping < (least := 0.1 * self.rotation_stiffness**0.5):
            yield "rotation_damping", f"it is in Nm s/rad, not a ratio, and under {least:.3g} the tool would swing"


class WrenchScale(Settings):
    """The wrench along the tool's axes at an action of 1, in N and Nm. An axis at 0 is not used."""

    force: Annotated[_Magnitudes, Unit("N"), Plausible(0, 500)] = (0.0, 0.0, 0.0)
    """Makes an action a wrench: the force on the tool's axes at an action of 1."""
    torque: Annotated[_Magnitudes, Unit("Nm"), Plausible(0, 100)] = (0.0, 0.0, 0.0)
    """The torque on the tool's axes at an action of 1."""


class ArmSpec(SparseSettings):
    """How one arm answers an action. With `wrench`, it pushes against a spring that stays at the episode's start."""

    action_scale: ActionScale
    gains: Gains
    gripper: bool = False
    wrench: WrenchScale | None = None

    @property
    def state_size(self) -> int:
        return STATE_SIZE + 1 if self.gripper else STATE_SIZE

    @property
    def action_size(self) -> int:
        return ACTION_SIZE + 1 if self.gripper else ACTION_SIZE

    def _unused_keys(self) -> list[str]:
        return [] if self.wrench else ["wrench"]


class Columns(NamedTuple):
    """Where one arm's values lie in the state and in the action."""

    pose: slice
    axes: slice
    opening: int | None
    grip: int | None

    @property
    def force(self) -> slice:
        """In the state, after the pose and the twist."""
        return slice(self.pose.start + 12, self.pose.start + 15)


class CameraSpec(Settings):
    """One RGB view: its size in pixels, and the part of which camera it shows. No `source` is its namesake."""

    height: int = Field(gt=0)
    width: int = Field(gt=0)
    source: str | None = None
    crop: CropBox = WHOLE_FRAME

    @property
    def shape(self) -> tuple[int, int, int]:
        return (self.height, self.width, 3)


class GymSpec(Settings):
    """A Gymnasium environment: its id, the function that makes its state, if any, and its sizes."""

    id: str
    state: str | None = None
    state_size: int = Field(gt=0)
    action_size: int = Field(gt=0)


class Spec(SparseSettings):
    """The contract between a robot, its episodes and its policies."""

    rate_hz: float = Field(gt=0)
    arms: dict[str, ArmSpec]
    cameras: dict[str, CameraSpec]
    outside: GymSpec | None = None
    """In place of `arms`: a Gymnasium environment, or a dataset that was imported without a task."""
    """In place of `arms`."""
    two_way: bool = False
    """Whether episodes also undo the task. The state then ends with 0 for forward, or 1 for backward."""

    def _unused_keys(self) -> list[str]:
        return [key for key in ("outside", "two_way") if not getattr(self, key)]

    @property
    def period(self) -> float:
        return 1 / self.rate_hz

    @property
    def state_size(self) -> int:
        if self.outside:
            return self.outside.state_size
        return sum(arm.state_size for arm in self.arms.values()) + (1 if self.two_way else 0)

    @property
    def action_size(self) -> int:
        if self.outside:
            return self.outside.action_size
        return sum(arm.action_size for arm in self.arms.values())

    @property
    def pose_size(self) -> int:
        return ACTION_SIZE * len(self.arms)

    @property
    def layout(self) -> list[tuple[ArmSpec, Columns]]:
        """The arms in the order of their names, which is that of their values."""
        layout, state, action = [], 0, 0
        for _, arm in sorted(self.arms.items()):
            gripper = (state + STATE_SIZE, action + ACTION_SIZE) if arm.gripper else (None, None)
            layout.append((arm, Columns(slice(state, state + 6), slice(action, action + ACTION_SIZE), *gripper)))
            state, action = state + arm.state_size, action + arm.action_size
        return layout

    @property
    def stage_columns(self) -> list[int]:
        """Those of the state that tell which stage the task is in: the grippers' openings, and its direction."""
        openings = [columns.opening for _, columns in self.layout if columns.opening is not None]
        return [*openings, -1] if self.two_way else openings

    @property
    def grip_columns(self) -> list[int]:
        """Where the grippers' values lie in an action."""
        return [columns.grip for _, columns in self.layout if columns.grip is not None]

    @property
    def axis_columns(self) -> list[int]:
        """Where all others do."""
        return [column for column in range(self.action_size) if column not in self.grip_columns]

    @property
    def ends_with_gripper(self) -> bool:
        """A Gymnasium environment with three or more action values is taken to have its gripper last."""
        return bool(self.outside) and self.action_size >= 3

    @property
    def motion_columns(self) -> list[int]:
        """Those that move a tool."""
        return self.axis_columns[:-1] if self.ends_with_gripper else self.axis_columns

    @property
    def camera_names(self) -> list[str]:
        """Sorted, so that equal specs feed a network in the same order."""
        return sorted(self.cameras)

    @property
    def view_shape(self) -> tuple[int, int, int]:
        """That of every view; one pixel if there are none."""
        return self.cameras[self.camera_names[0]].shape if self.cameras else (1, 1, 3)

    def blank_observation(self) -> dict[str, NDArray]:
        """Zeros, in the shapes and types of an observation."""
        images = {name: np.zeros(self.cameras[name].shape, np.uint8) for name in self.camera_names}
        return {STATE: np.zeros(self.state_size, np.float32), **images}

    def source_of(self, view: str) -> str:
        """The camera from which a view is cut."""
        return self.cameras[view].source or view

    def require_same(self, other: "Spec", what: str) -> None:
        """Raise `DataError`, naming each field, unless the spec of `what` equals this one."""
        if differences := other.differences(self):
            raise DataError(f"{what} has another spec: {describe_differences(differences)}.")
