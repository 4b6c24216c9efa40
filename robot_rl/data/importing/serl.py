"""SERL's and HIL-SERL's pickles: one flat list of steps, with episodes end to end."""

import hashlib
import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from robot_rl.core.errors import DataError
from robot_rl.core.pose import Pose, invert, multiply, to_rotvec
from robot_rl.core.spec import STATE, ArmSpec
from robot_rl.data.importing.arm_state import from_euler
from robot_rl.data.importing.formats import DEMO_BUFFER, takeovers_of
from robot_rl.data.importing.gripper import GripperTrack
from robot_rl.data.importing.limits import MAX_EPISODES, blaming, require_at_most, require_steps
from robot_rl.data.importing.recording import ArmTrack, Hints, Recording, column, rows
from robot_rl.data.importing.safe_pickle import PickledArray, load, to_array
from robot_rl.data.importing.views import ViewCutter

_Step = Mapping[str, Any]
_KEYS = ("observations", "next_observations", "actions", "dones")
# One arm's state, in the alphabetical order of SERL's keys.
_OPENING, _FORCE, _POSITION, _EULER, _TORQUE = 0, slice(1, 4), slice(4, 7), slice(7, 10), slice(10, 13)
_TWIST, _STATE_SIZE = slice(13, 19), 19
_log = logging.getLogger(__name__)


def read(path: Path, hints: Hints) -> Iterator[Recording]:
    with blaming(path):
        if re.search(r"_(success|failure)_images_", path.name):
            raise DataError("it holds single frames for HIL-SERL's classifier, and no episodes. Move it elsewhere")
        steps = _load_steps(path)
        ends = [end for end in range(1, len(steps) + 1) if end == len(steps) or _breaks(steps[end - 1], steps[end])]
        require_at_most(len(ends), MAX_EPISODES, "episodes")
        spans = list(zip([0, *ends], ends, strict=False))
        for start, end in spans:
            require_steps(end - start)
        if pieces := sum(not _done(steps[end - 1]) for end in ends):
            _log.warning("%s has %d pieces that stop before 'dones'. They end as interrupted.", path, pieces)
        if any("grasp_penalty" in step or "grasp_penalty" in _info(step) for step in steps):
            _log.warning("The grasp_penalty of %s is left out. It is no part of the reward.", path)
        takeovers = _takeovers(path, steps)
        for start, end in spans:
            yield _recording(path, steps[start:end], None if takeovers is None else takeovers[start:end], hints)


def _load_steps(path: Path) -> list[_Step]:
    steps = load(path)
    if not isinstance(steps, list) or not all(isinstance(step, dict) for step in steps):
        raise DataError("it is a pickle, but not SERL's list with a dict for each step")
    for number, step in enumerate(steps):
        if missing := [key for key in _KEYS if key not in step]:
            raise DataError(f"its step {number} has no '{missing[0]}'")
    return steps


def _takeovers(path: Path, steps: Sequence[_Step]) -> NDArray | None:
    """Demos say so in `infos`. A run's buffer does not, but its takeovers are saved again in `demo_buffer`."""
    if any("infos" in step for step in steps):
        infos = map(_info, steps)
        return np.array(["intervene_action" in info or bool(_flag(info.get("is_intervention"))) for info in infos])
    if path.absolute().parent.name == DEMO_BUFFER:
        return np.ones(len(steps), bool)
    if (copies := takeovers_of(path)) and copies.is_file():
        with blaming(copies):
            taken_over = set(map(_identity, _load_steps(copies)))
        return np.array([_identity(step) in taken_over for step in steps])
    return None


def _identity(step: _Step) -> bytes:
    parts = [*_parts(step["observations"]).values(), to_array(step["actions"])]
    return hashlib.sha256(b"".join(part.tobytes() for part in parts)).digest()


def _info(step: _Step) -> _Step:
    return step.get("infos") or {}


def _flag(value: Any) -> bool | None:
    """None unless it is one number, bare or in an array."""
    array = np.asarray(value if isinstance(value, int | float | PickledArray) else ())
    return bool(array.item()) if array.size == 1 and array.dtype.kind in "biuf" else None


def _done(step: _Step) -> bool:
    return bool(to_array(step["dones"]).item())


def _parts(observation: Any) -> dict[str, NDArray]:
    """Without SERL's wrapper that flattens them, the state and the images are dicts of their own."""
    parts: dict[str, NDArray] = {}
    for name, value in (observation if isinstance(observation, dict) else {STATE: observation}).items():
        if isinstance(value, dict):
            prefix = "" if name == "images" else f"{name}."
            parts |= {f"{prefix}{key}": to_array(inner) for key, inner in value.items()}
        else:
            parts[str(name)] = to_array(value)
    return parts


def _is_frame(value: NDArray) -> bool:
    return value.ndim >= 3


def _breaks(step: _Step, following: _Step) -> bool:
    """Whether an episode ends between the two. A saved buffer of takeovers has gaps without 'dones'."""
    after, before = _parts(step["next_observations"]), _parts(following["observations"])
    names = [name for name in after if not _is_frame(after[name])] or list(after)
    return _done(step) or not all(np.array_equal(after[name], before[name], equal_nan=True) for name in names)


def _recording(path: Path, steps: Sequence[_Step], takeovers: NDArray | None, hints: Hints) -> Recording:
    count, last = len(steps), steps[-1]
    observations = [*(_parts(step["observations"]) for step in steps), _parts(last["next_observations"])]
    cameras = [name for name, value in observations[0].items() if _is_frame(value)]
    cutter = ViewCutter(hints.views, cameras, count + 1)
    for camera in cutter.cameras:
        for observation in observations:
            frame = observation[camera]
            cutter.add(camera, frame[0] if frame.ndim == 4 and len(frame) == 1 else frame)
    names = sorted(observations[0].keys() - cameras)
    vectors = {name: rows([each[name] for each in observations], count + 1, name) for name in names}
    actions = rows([to_array(step["actions"]) for step in steps], count, "actions")
    rewards = column([to_array(step["rewards"]) for step in steps], count, "rewards") if "rewards" in last else None
    infos = list(map(_info, steps))
    keys = {key for info in infos for key, value in info.items() if _flag(value) is not None}
    flags = {str(key): np.array([bool(_flag(info.get(key))) for info in infos]) for key in sorted(keys, key=str)}
    columns = {**vectors, "actions": actions, **{f"infos.{key}": values[:, None] for key, values in flags.items()}}
    for key in (hints.columns.names & last.keys()) - set(_KEYS[:3]) if hints.columns else ():
        columns[key] = rows([to_array(step[key]) for step in steps], count, key)
    return Recording(
        path,
        vectors,
        cutter,
        actions,
        rewards,
        successes=flags.get("succeed"),
        cut_short=not _done(last),
        flags=flags,
        columns=columns,
        takeovers=takeovers,
        to_arm=partial(_to_arm, vectors.get(STATE, np.empty((0, 0))), actions, infos, hints.start_pose),
    )


def _to_arm(state: NDArray, actions: NDArray, infos: Sequence[_Step], start: Pose | None, arm: ArmSpec) -> ArmTrack:
    if state.shape[1] != _STATE_SIZE or actions.shape[1] not in (6, 7):
        raise DataError(
            f"its state has {state.shape[1]} values and its action {actions.shape[1]}. "
            f"Only SERL's layout for one arm is known, which has {_STATE_SIZE}, and 6 or 7. "
            "Describe any other with columns=FILE.yaml"
        )
    poses = [Pose(row[_POSITION], from_euler(row[_EULER])) for row in state]
    twists, axes, coupled = state[:, _TWIST].copy(), actions[:, :6].copy(), start is not None
    if all("original_state_obs" in info for info in infos):
        start, coupled = _start_and_coupling([info["original_state_obs"] for info in infos], poses[1], twists[1:])
    if start and coupled:
        # From the base's origin to the tool, in tool axes.
        levers = np.array([(start.position @ start.rotation + pose.position) @ pose.rotation for pose in poses])
        twists[:, 3:] += np.cross(levers, twists[:, :3])
        axes[:, 3:] += np.cross(levers[:-1], axes[:, :3])
    turns = [to_rotvec(pose.quaternion) for pose in poses]
    # A Franka reports the wrench that it exerts, and ours is the one that it feels.
    ours = np.hstack([state[:, _POSITION], turns, twists, -state[:, _FORCE], -state[:, _TORQUE]])
    gripper = GripperTrack("the state's gripper_pose", state[:, _OPENING])
    return ArmTrack(ours, axes, start, gripper, actions[:, 6] if actions.shape[1] == 7 else None)


def _start_and_coupling(absolute: Sequence[_Step], first: Pose, twists: NDArray) -> tuple[Pose, bool]:
    """The start's pose, and whether the recorder used an adjoint, which mixes translation into rotation.

    `absolute` is the base-frame state after each step, `first` the relative pose after the first, and `twists`
    are the stored ones. Later recorders only rotate, and the twists show which kind this was.
    """
    count = len(absolute)
    values = rows([to_array(each["tcp_pose"]) for each in absolute], count, "tcp_pose")
    poses = [Pose(row[:3], row[3:]).normalised() for row in values]
    in_base = rows([to_array(each["tcp_vel"]) for each in absolute], count, "tcp_vel")
    true = np.array([pose.to_own_axes(twist) for pose, twist in zip(poses, in_base, strict=True)])
    term = np.cross([pose.position @ pose.rotation for pose in poses], true[:, :3])
    error = true[:, 3:] - twists[:, 3:]
    turned = Pose(np.zeros(3), multiply(poses[0].quaternion, invert(first.quaternion)))
    start = Pose(poses[0].position - turned.rotation @ first.position, turned.quaternion)
    return start, bool(np.abs(error - term).sum() < np.abs(error).sum())
