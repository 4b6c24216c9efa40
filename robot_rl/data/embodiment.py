"""The terms in which another stack's policy or dataset sees and moves an arm, and their translation into ours."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import NDArray

from robot_rl.control.action import action_to_gripper, action_to_target
from robot_rl.control.joint_units import JointUnit, far_beyond_range, from_radians, to_radians
from robot_rl.core.episode import JOINTS
from robot_rl.core.errors import DataError
from robot_rl.core.frames import cut_view, from_jpeg
from robot_rl.core.moments import FRAME, Moment, tool_in
from robot_rl.core.pose import Array, Pose, from_rotvec, norm, to_rotvec
from robot_rl.core.spec import STATE, WHOLE_FRAME, CameraSpec, Spec
from robot_rl.core.state import Image

if TYPE_CHECKING:
    from robot_rl.control.kinematics import Chain

ActionSpace = Literal["own", "joints", "pose"]
PARTS = (STATE, "joints", "pose", "gripper")
"""What an input of numbers can hold, in this order. A `pose` is a position and a rotation vector in the base frame."""
_MAX_TOOL_ERROR = 0.02  # m, between the URDF's tool and the measured one
_MAX_TURN_ERROR = 0.3  # rad, which an arm of five joints may be unable to make
_MAX_STROKES = 5.0  # from a gripper's middle: an overshoot does no harm, and this much is another unit
_IK_STEPS = 3


class MismatchError(DataError):
    """Its message is a clause on how a policy's or a dataset's terms do not fit this cell."""


@dataclass(frozen=True)
class Picture:
    """An input that is an image. `camera` is a view or its source, and `size` is the height and width, if fixed."""

    camera: str
    size: tuple[int, int] | None = None


@dataclass(frozen=True, eq=False)
class Embodiment:
    """`vectors` and `pictures` are by their foreign names. All but `own` actions and `state` are of one arm.

    An action in `joints` or `pose` is a target, and ends with the gripper's if the task has one.
    """

    spec: Spec
    vectors: Mapping[str, tuple[str, ...]]
    pictures: Mapping[str, Picture]
    actions: ActionSpace = "own"
    chain: "Chain | None" = None
    joint_unit: JointUnit = "rad"
    gripper: tuple[float, float] = (0.0, 1.0)
    """Its values when closed and when open."""
    usual_joints: Array | None = None
    """In rad: where the search begins for the joints of an episode that has none."""
    usual_turn: Array = field(default_factory=lambda: np.zeros(3))
    """A tool that points down is half a turn round, which two rotation vectors describe. This picks the nearer."""

    @property
    def action_size(self) -> int:
        if self.actions == "own":
            return self.spec.action_size
        return self.size_of(self.actions) + len(self.spec.grip_columns)

    @property
    def needs_frames(self) -> bool:
        """Whether a picture is more than one of our views."""
        return not all(map(self._is_view, self.pictures.values()))

    def size_of(self, *parts: str) -> int:
        sizes = {STATE: self.spec.state_size, "pose": 6, "gripper": 1}
        return sum(len(self._chain.names) if part == "joints" else sizes[part] for part in parts)

    def names_of(self, *parts: str) -> list[str] | None:
        """Of their values, as LeRobot's robots call them. None for our own state."""
        names = {"pose": [f"ee.{axis}" for axis in ("x", "y", "z", "wx", "wy", "wz")], "gripper": ["gripper.pos"]}
        if "joints" in parts:
            names["joints"] = [f"{name}.pos" for name in self._chain.names]
        return None if STATE in parts else [name for part in parts for name in names[part]]

    def inputs(self, moment: Moment) -> dict[str, NDArray]:
        """float32 (n,) and uint8 (H, W, 3). Raises `MismatchError`, naming what is missing."""
        vectors = {
            name: np.concatenate([self._part(part, moment) for part in parts]).astype(np.float32)
            for name, parts in self.vectors.items()
        }
        return vectors | {name: self._picture(name, moment) for name in self.pictures}

    def targets(self, actions: NDArray) -> NDArray:
        """(H, 8): the tool's pose in the base frame and the opening, for (H, `action_size`) in `joints` or `pose`."""
        closed, opened = self.gripper
        openings = (actions[:, -1] - closed) / (opened - closed) if self.spec.grip_columns else np.zeros(len(actions))
        if np.abs(openings - 0.5).max() > _MAX_STROKES:
            worst = actions[np.abs(openings - 0.5).argmax(), -1]
            raise MismatchError(f"it asks for {worst:g} of a gripper that runs from {closed:g} to {opened:g}")
        poses = self.poses(actions[:, : self.size_of(self.actions)], self.actions)
        return np.column_stack([[pose.as_list() for pose in poses], openings])

    def poses(self, values: NDArray, space: str) -> list[Pose]:
        """Of the tool, for rows of `joints` or of `pose`."""
        values = values.astype(np.float64)
        if space == "pose":
            return [Pose(row[:3], from_rotvec(row[3:])) for row in values]
        angles = to_radians(values, self.joint_unit, self._chain)
        if worst := far_beyond_range(angles, self._chain):
            joint = self._chain.names[worst[1]]
            raise MismatchError(
                f"it has {values[worst]:g} for {joint}, which in {self.joint_unit} is far beyond its range"
            )
        return [self._chain.locate(row)[0] for row in angles]

    def recorded_actions(self, moments: list[Moment], actions: NDArray) -> NDArray[np.float32]:
        """(T, `action_size`): our (T, A) `actions`, each taken at its moment, in these terms."""
        if self.actions == "own":
            return actions
        (arm, columns), rows = self.spec.layout[0], []
        opening = 0.0 if columns.opening is None else float(moments[0][STATE][columns.opening].round())
        for moment, action in zip(moments, actions, strict=False):
            target = action_to_target(action[columns.axes], tool_in(moment), arm.action_scale)
            row = self._pose_values(target) if self.actions == "pose" else self._joints_towards(target, moment)
            if columns.grip is not None:
                asked = action_to_gripper(action[columns.grip])
                opening = opening if asked is None else asked
                row = np.append(row, np.interp(opening, (0, 1), self.gripper))
            rows.append(row)
        return np.array(rows, np.float32)

    @property
    def _chain(self) -> "Chain":
        assert self.chain
        return self.chain

    def _part(self, part: str, moment: Moment) -> NDArray:
        if part == "joints":
            return from_radians(self._joints(moment), self.joint_unit, self._chain)
        if part == "pose":
            return self._pose_values(tool_in(moment))
        if part == "gripper":
            return np.interp(np.atleast_1d(moment[STATE][self.spec.layout[0][1].opening]), (0, 1), self.gripper)
        return moment[STATE]

    def _pose_values(self, pose: Pose) -> Array:
        short = to_rotvec(pose.quaternion)
        long = short * (1 - 2 * math.pi / max(norm(short), 1e-9))
        return np.append(pose.position, min(short, long, key=lambda turn: norm(turn - self.usual_turn)))

    def _joints(self, moment: Moment) -> Array:
        chain, tool = self._chain, tool_in(moment)
        known = [name.removeprefix(JOINTS) for name in moment if name.startswith(JOINTS)]
        if not known:
            near = np.zeros(len(chain.names)) if self.usual_joints is None else self.usual_joints
            if (joints := chain.solve(tool, near, _MAX_TURN_ERROR)) is None:
                raise MismatchError(f"the URDF's arm cannot put its tool at {tool.position.round(3).tolist()}")
            return joints
        if missing := [name for name in chain.names if name not in known]:
            raise MismatchError(f"the arm reports no joint '{missing[0]}' of its URDF, only {', '.join(known)}")
        joints = np.array([moment[JOINTS + name].item() for name in chain.names])
        if (gap := norm(chain.locate(joints)[0].position - tool.position)) > _MAX_TOOL_ERROR:
            raise MismatchError(f"the URDF's tool is {gap:.2f} m from the arm's. Check robot.urdf and robot.tool_frame")
        return joints

    def _joints_towards(self, target: Pose, moment: Moment) -> Array:
        joints = self._joints(moment)
        for _ in range(_IK_STEPS):
            here, jacobian = self._chain.locate(joints)
            joints = joints + self._chain.step(joints, jacobian, here.offset_to(target))
        return from_radians(joints, self.joint_unit, self._chain)

    def _is_view(self, picture: Picture) -> bool:
        """A policy of a view's very size was trained on that view. Any other gets the whole frame."""
        view = self.spec.cameras.get(picture.camera)
        return bool(view and picture.size == (view.height, view.width))

    def _picture(self, name: str, moment: Moment) -> Image:
        spec, picture = self.spec, self.pictures[name]
        if self._is_view(picture):
            return moment[picture.camera]
        source = spec.source_of(picture.camera) if picture.camera in spec.cameras else picture.camera
        whole = [each for each in spec.cameras if spec.source_of(each) == source]
        whole = [each for each in whole if spec.cameras[each].crop == WHOLE_FRAME]
        if FRAME + source not in moment and not whole:
            raise MismatchError(f"'{name}' is the whole frame of the camera {source}, and there is only a crop of it")
        frame = from_jpeg(moment[FRAME + source].tobytes()) if FRAME + source in moment else moment[whole[0]]
        return cut_view(frame, CameraSpec(height=picture.size[0], width=picture.size[1])) if picture.size else frame
