"""Which columns of a dataset hold what. docs/data.md explains each key."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from robot_rl.control.joint_units import JointUnit
from robot_rl.core.errors import DataError
from robot_rl.core.units import Metres, Radians
from robot_rl.data.importing.arm_state import ArmKeys, Axes

_PLACE = r"\s*(-?\d+|(-?\d+)?\s*:\s*(-?\d+)?)\s*"
_REFERENCE = re.compile(rf"(?P<name>[^\[\]]*[^\[\]\s])\s*(\[(?P<places>{_PLACE}(,{_PLACE})*)\])?")


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value or []


def _check_references(references: tuple[str, ...]) -> tuple[str, ...]:
    for reference in references:
        if not _REFERENCE.fullmatch(reference):
            raise ValueError(f"'{reference}' is not of the form NAME, NAME[3], NAME[0:3] or NAME[0,2,4]")
    return references


Columns = Annotated[tuple[str, ...], BeforeValidator(_listed), AfterValidator(_check_references)]
"""One reference or several, whose values are joined."""
_COLUMN_KEYS = (
    "state", "position", "orientation", "twist", "wrench", "gripper", "action", "target_position",
    "target_orientation", "gripper_command", "reward", "success", "takeover", "joints", "target_joints",
)  # fmt: skip
# A wrong frame, unit or direction would import without a sign, so none of these has a default.
_NEEDS = {
    "joints": ("urdf", "base_link", "tool_link", "joint_unit"),
    "target_joints": ("joints",),
    "urdf": ("joints",),
    "orientation": ("position", "orientation_as"),
    "twist": ("position", "twist_axes"),
    "wrench": ("position", "wrench_axes"),
    "gripper": ("position", "gripper_closed", "gripper_open"),
    "target_position": ("position",),
    "target_orientation": ("target_position", "orientation"),
    "gripper_command": ("position", "command_close", "command_open"),
}


class ColumnMap(ArmKeys):
    """With `position` or `joints` it describes an arm. Else it only picks columns, or gives the gripper's stroke."""

    state: Columns = ()
    position: Columns = ()
    orientation: Columns = ()
    twist: Columns = ()
    wrench: Columns = ()
    gripper: Columns = ()
    action: Columns = ()
    target_position: Columns = ()
    target_orientation: Columns = ()
    gripper_command: Columns = ()
    reward: Columns = ()
    success: Columns = ()
    takeover: Columns = ()
    joints: Columns = ()
    target_joints: Columns = ()
    urdf: str | None = None
    base_link: str | None = None
    tool_link: str | None = None
    joint_unit: JointUnit | None = None
    position_unit: Literal["m", "mm"] = "m"
    pose_frame: Literal["base", "start"] = "base"
    orientation_as: Literal["xyzw", "wxyz", "rotvec", "euler"] | None = None
    action_axes: Axes | None = None
    translation_scale: Metres | None = Field(None, gt=0, le=1)
    rotation_scale: Radians | None = Field(None, gt=0, le=4)
    observed: Literal["before_action", "after_action"] | None = None

    @model_validator(mode="after")
    def _check(self) -> "ColumnMap":
        given = {key for key in self.model_fields_set if getattr(self, key) not in (None, ())}
        needs = dict(_NEEDS)
        if self.joints:
            if self.position or self.orientation or self.pose_frame != "base":
                raise ValueError("'joints' give the tool's pose in the base frame, so no other key may")
            given.add("position")
        if self.describes_arm:
            needs["action"] = ("action_axes", "translation_scale")
            pose, target = ("joints", "target_joints") if self.joints else ("position", "target_position")
            if sum(map(bool, (self.action, self.target_position, self.target_joints))) != 1:
                raise ValueError(f"'{pose}' needs either 'action', for steps, or '{target}'")
            if self.state:
                raise ValueError(f"'state' takes columns as they are, so it does not go with '{pose}'")
        for key in sorted(given & needs.keys()):
            if missing := [other for other in needs[key] if other not in given]:
                raise ValueError(f"'{key}' needs {' and '.join(map(repr, missing))}")
        self.check_gripper()
        return self

    @property
    def describes_arm(self) -> bool:
        return bool(self.position or self.joints)

    @property
    def names(self) -> set[str]:
        """The columns that it reads."""
        return self.names_of(*_COLUMN_KEYS)

    @property
    def observed_names(self) -> set[str]:
        """Those of them that belong to the observation."""
        return self.names_of("state", "position", "orientation", "joints", "twist", "wrench", "gripper")

    def names_of(self, *keys: str) -> set[str]:
        return {_parse(reference)[0] for key in keys for reference in getattr(self, key)}

    def select(self, key: str, columns: Mapping[str, NDArray], count: int, sizes: tuple[int, ...] = ()) -> NDArray:
        """The (count, n) values that `key` names, where n is one of `sizes`. A column that is a row short repeats."""
        parts = []
        for reference in getattr(self, key):
            name, places = _parse(reference)
            if name not in columns:
                raise DataError(f"it has no column '{name}', the map's '{key}'. It has: {', '.join(columns)}")
            values = columns[name]
            indices = _indices(places, values.shape[1], f"the map's '{key}' is {reference}, and '{name}'")
            parts.append(values[np.minimum(np.arange(count), len(values) - 1)][:, indices])
        joined = np.hstack(parts)
        if sizes and joined.shape[1] not in sizes:
            wanted = " or ".join(map(str, sizes))
            raise DataError(
                f"the map's '{key}' picks {joined.shape[1]} values, not {wanted}. A range a:b stops before b"
            )
        if not np.isfinite(joined).all():
            raise DataError(f"the map's '{key}' picks NaN or infinity")
        return joined


def _parse(reference: str) -> tuple[str, str]:
    match = _REFERENCE.fullmatch(reference)
    assert match  # checked with the map
    return match["name"], match["places"] or ":"


def _indices(places: str, width: int, subject: str) -> list[int]:
    indices: list[int] = []
    for place in places.split(","):
        ends = [int(end) if end.strip() else None for end in place.split(":")]
        last = width if len(ends) == 2 else width - 1
        if any(end is not None and not -width <= end <= last for end in ends):
            raise DataError(f"{subject} has {width} values, counted from 0")
        indices += range(width)[slice(*ends)] if len(ends) == 2 else [int(place)]
    return indices
