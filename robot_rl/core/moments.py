"""An observation with what only other people's policies need: the tool's pose, the joints and the full frames."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from robot_rl.core.episode import JOINTS, Episode
from robot_rl.core.pose import Pose
from robot_rl.core.spec import STATE
from robot_rl.core.state import Observation

Moment = dict[str, NDArray]
"""An observation's arrays, and those below. Their names have a slash, which no view's has."""
POSE = "cell/pose"
"""(7,): the first tool in the base frame, x, y, z and then the quaternion. (0,) without an arm."""
FRAME = "frames/"
"""Followed by a camera's name, the bytes of its uncropped JPEG."""


def moment_of(observation: Observation, info: Mapping[str, Any]) -> Moment:
    """`info` is that of the environment's step. What it lacks is left out."""
    joints = {JOINTS + name: np.array(position) for name, position in info.get("joints", {}).items()}
    frames = {FRAME + name: np.frombuffer(jpeg, np.uint8) for name, jpeg in info.get("full_frames", {}).items()}
    return observation | {POSE: np.array(info.get("pose", [])[:7])} | joints | frames


def moments_of(episode: Episode) -> Iterator[Moment]:
    """The T + 1 of a stored episode."""
    start_pose = episode.info.start_pose
    joints = {name.removeprefix(JOINTS): array for name, array in episode.extras.items() if name.startswith(JOINTS)}
    for step in range(episode.info.steps + 1):
        observation = {name: array[step] for name, array in episode.observations.items()}
        info = {
            "pose": _after(start_pose, observation).as_list() if start_pose else [],
            "joints": {name: float(array[step]) for name, array in joints.items()},
            "full_frames": {name: frames[step] for name, frames in episode.videos.items()},
        }
        yield moment_of(observation, info)


def tool_in(moment: Moment) -> Pose:
    return Pose.of(moment[POSE][:3], moment[POSE][3:])


def _after(start_pose: list[float], observation: Observation) -> Pose:
    start = Pose.of(start_pose[:3], start_pose[3:7])
    return start.moved(start.to_parent_axes(observation[STATE][:6].astype(np.float64)))
