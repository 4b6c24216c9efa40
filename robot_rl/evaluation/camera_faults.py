"""Whether frames show a camera that has failed and still sends."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from robot_rl.control.motion_checks import apart
from robot_rl.core.episode import Episode
from robot_rl.core.pose import Pose
from robot_rl.core.spec import STATE
from robot_rl.core.state import Observation, pose_in

_LIT, _MIN_LIT_SHARE = 25, 0.02  # of 255; of a frame's values
_FROZEN_SECONDS, _FROZEN_STEPS = 1.0, 8  # shorter runs are dropped frames
_DARK_SECONDS = 0.5
_MOVED = (0.015, 0.15)  # m, rad


def is_dark(frames: NDArray[np.uint8]) -> bool:
    """Whether most of the (T + 1, height, width, 3) frames have next to nothing lit in them."""
    lit = (frames[:, ::4, ::4] > _LIT).mean(axis=(1, 2, 3))
    return bool(np.median(lit) < _MIN_LIT_SHARE)


def is_frozen(episode: Episode, view: str) -> bool:
    """Whether a view repeats one frame, bit for bit, for a while in which the robot moves."""
    frames, stamps = episode.observations[view], episode.timestamps
    changes = [step for step in range(1, len(frames)) if not np.array_equal(frames[step], frames[step - 1])]
    return any(
        end - first > _FROZEN_STEPS
        and stamps[end - 1] - stamps[first] >= _FROZEN_SECONDS
        and _moved(episode, first, end)
        for first, end in zip([0, *changes], [*changes, len(frames)], strict=True)
    )


@dataclass
class _Repeat:
    """A frame that a view has sent again and again since `stamp`, when the tools were at `poses`."""

    frame: NDArray[np.uint8]
    stamp: float
    poses: list[Pose]
    steps: int = 0
    frozen: bool = False


class CameraWatch:
    """The same checks, step by step and across episodes, so that a blind policy can be stopped."""

    def __init__(self, views: Collection[str], may_stand_still: Collection[str] = ()) -> None:
        """A view that `may_stand_still` has no noise and need not see the arm, so a repeated frame proves nothing."""
        self._views, self._may_stand_still = views, may_stand_still
        self._lit_at: dict[str, float] = {}
        self._repeats: dict[str, _Repeat] = {}

    def reason(self, observation: Observation, info: Mapping[str, Any]) -> str:
        """Why the arm should stop after this observation and its `info` from `RobotEnv`; empty if it need not."""
        stamp, reasons = info["stamp"], []
        poses = [Pose(row[:3], row[3:]) for row in np.reshape(info["pose"], (-1, 7))]
        for view in self._views:
            frame = observation[view]
            if not is_dark(frame[None]):
                self._lit_at[view] = stamp
            if stamp - self._lit_at.get(view, -np.inf) > _DARK_SECONDS:
                reasons.append(f"the view '{view}' is dark; check its lens, its crop and the light")
            elif view not in self._may_stand_still and self._is_frozen(view, frame, stamp, poses):
                reasons.append(f"the view '{view}' stays the same while the arm moves; replug the camera")
        return ", and ".join(reasons)

    def _is_frozen(self, view: str, frame: NDArray[np.uint8], stamp: float, poses: list[Pose]) -> bool:
        repeat = self._repeats.get(view)
        if repeat is None or not np.array_equal(frame, repeat.frame):
            self._repeats[view] = _Repeat(frame, stamp, poses)
            return False
        repeat.steps += 1
        if repeat.steps >= _FROZEN_STEPS and stamp - repeat.stamp >= _FROZEN_SECONDS:
            repeat.frozen |= all(apart(first, now, _MOVED) for first, now in zip(repeat.poses, poses, strict=True))
        return repeat.frozen


def _moved(episode: Episode, first: int, end: int) -> bool:
    states, spec = episode.observations[STATE][first:end], episode.info.spec
    if spec.outside:  # its state has no known scale, so only a whole episode counts
        return len(states) > episode.info.steps and bool((states != states[0]).any())
    # Every arm, because a camera on one wrist need not see the other arm.
    return all(_travels(states[:, columns.pose]) for _, columns in spec.layout)


def _travels(poses: NDArray) -> bool:
    origin = pose_in(poses[0])
    return any(apart(origin, pose_in(pose), _MOVED) for pose in poses)
