"""Turns recorded joint angles into the tool's poses, through the arm's URDF."""

from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from robot_rl.control.joint_units import ALL_SMALL, far_beyond_range, to_radians
from robot_rl.control.urdf import read_urdf
from robot_rl.core.errors import DataError
from robot_rl.core.pose import Pose
from robot_rl.data.importing.column_map import ColumnMap
from robot_rl.data.importing.recording import Recording

if TYPE_CHECKING:
    from robot_rl.control.kinematics import Chain


def tool_poses(columns: ColumnMap, found: Recording, key: str, count: int) -> list[Pose]:
    """One for each of `count` rows of the columns that `key` names, from the base's joint to the tool's."""
    chain = _chain(columns.urdf, columns.base_link, columns.tool_link)
    values = columns.select(key, found.columns, count, (len(chain.names),))
    if columns.joint_unit != "rad" and 0 < np.abs(values).max() < ALL_SMALL:
        raise DataError(f"the map's '{key}' stays within ±{ALL_SMALL}, so its joint_unit seems to be rad")
    assert columns.joint_unit
    angles = to_radians(values, columns.joint_unit, chain)
    if worst := far_beyond_range(angles, chain):
        row, joint = worst
        raise DataError(
            f"the map's '{key}' has {values[row, joint]:g} for {chain.names[joint]}, far beyond its range in "
            f"{columns.urdf}. Check joint_unit, the columns' order, and that the set has the URDF's zero"
        )
    return [chain.locate(joints)[0] for joints in angles]


@cache
def _chain(urdf: str, base: str, tool: str) -> "Chain":
    from robot_rl.control.kinematics import Chain  # only such a set needs Pinocchio

    return Chain(read_urdf(urdf), base, tool, urdf)
