"""SERL's and HIL-SERL's pickles: one flat list of steps, with episodes end to end.

Neither has a reader but `pickle.load`, which would run whatever a file names.
"""

import hashlib
import logging
import re
from collections import defaultdict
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
from robot_rl.data.importing.limits import MAX_EPISODES, MAX_VALUES, blaming, require_at_most, require_steps
from robot_rl.data.importing.outcome import is_sparse
from robot_rl.data.importing.outcome_names import find_outcomes, refuse_lost_outcomes
from robot_rl.data.importing.recording import ArmTrack, Hints, Recording, column, rows
from robot_rl.data.importing.safe_pickle import PickledArray, load, to_array
from robot_rl.data.importing.views import ViewCutter

_Step = Mapping[str, Any]
_KEYS = ("observations", "next_observations", "actions", "dones")
# One arm's state, in the alphabetical order of SERL's keys.
_OPENING, _FORCE, _POSITION, _EULER, _TORQUE = 0, slice(1, 4), slice(4, 7), slice(7, 10), slice(10, 13)
_TWIST, _STATE_SIZE = slice(13, 19), 19
_AT_THE_START = 1e-4  # m and rad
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
        scalars = _scalars(steps)
        takeovers = _takeovers(path, steps, hints.own_flags(scalars).get("takeover"))
        _require_known_outcomes(scalars, takeovers, hints)
        if hints.has_task and not (hints.columns and (hints.columns.describes_arm or hints.columns.state)):
            _check_starts(path, [steps[start] for start, _ in spans if start == 0 or _done(steps[start - 1])])
        for start, end in spans:
            own = {key: values[start:end] for key, values in scalars.items()}
            yield _recording(path, steps[start:end], own, None if takeovers is None else takeovers[start:end], hints)


def _load_steps(path: Path) -> list[_Step]:
    steps = load(path)
    if not isinstance(steps, list) or not all(isinstance(step, dict) for step in steps):
        raise DataError("it is a pickle, but not SERL's list with a dict for each step")
    for number, step in enumerate(steps):
        if missing := [key for key in _KEYS if key not in step]:
            raise DataError(f"its step {number} has no '{missing[0]}'")
    return steps


def _scalars(steps: Sequence[_Step]) -> dict[str, NDArray]:
    """Each entry of a step or of its `infos` that is one number, for all steps. It is 0 in those that lack it."""
    scalars: dict[str, NDArray] = defaultdict(lambda: np.zeros(len(steps)))
    for place, step in enumerate(steps):
        entries = {**step, **{f"infos.{key}": value for key, value in _info(step).items()}}
        for key, value in entries.items():
            if key not in _KEYS[:3] and (number := _number(value)) is not None:
                require_at_most(len(scalars), MAX_VALUES, "entries or more in its steps")
                scalars[str(key)][place] = number
    return dict(sorted(scalars.items()))


def _takeovers(path: Path, steps: Sequence[_Step], flags: NDArray | None) -> NDArray | None:
    """Demos say so in `infos`. A run's buffer does not, but its takeovers are saved again in `demo_buffer`.

    Forks of SERL write a flag instead, whose values are `flags`.
    """
    if path.absolute().parent.name == DEMO_BUFFER:
        return np.ones(len(steps), bool)
    signs = []
    if any("infos" in step for step in steps):
        signs.append(["intervene_action" in _info(step) for step in steps])
    if flags is not None:
        signs.append(flags.tolist())
    if (copies := takeovers_of(path)) and copies.is_file():
        with blaming(copies):
            taken_over = set(map(_identity, _load_steps(copies)))
        signs.append([_identity(step) in taken_over for step in steps])
    return np.any(signs, axis=0) if signs else None


def _require_known_outcomes(scalars: Mapping[str, NDArray], takeovers: NDArray | None, hints: Hints) -> None:
    settled = {*find_outcomes(scalars), *hints.settled_outcomes}
    if takeovers is not None and takeovers.any():
        settled.add("takeover")
    if "rewards" in scalars and is_sparse(scalars["rewards"]) and scalars["rewards"].max() > 0:
        settled.add("success")
    refuse_lost_outcomes([key for key, values in scalars.items() if values.any()], settled)


def _check_starts(path: Path, first_steps: Sequence[_Step]) -> None:
    """SERL's pose is zero at each reset. Nothing else tells its 19 values from 19 in another order or frame."""
    if path.name.startswith("transitions_"):  # a run's buffer begins anywhere
        return
    states = [_parts(step["observations"]).get(STATE, np.empty(0)).ravel() for step in first_steps]
    poses = [state[_POSITION.start : _EULER.stop] for state in states if state.size == _STATE_SIZE]
    if poses and np.abs(poses).max() > _AT_THE_START:
        _log.warning(
            "The episodes of %s do not begin with a pose of zero in state[4:10], as SERL's do. "
            "If its state has another order or is in the base frame, describe it with columns=FILE.yaml.",
            path,
        )


def _identity(step: _Step) -> bytes:
    parts = [*_parts(step["observations"]).values(), to_array(step["actions"])]
    return hashlib.sha256(b"".join(part.tobytes() for part in parts)).digest()


def _info(step: _Step) -> _Step:
    return step.get("infos") or {}


def _number(value: Any) -> float | None:
    """None unless it is one number, bare or in an array."""
    array = np.asarray(value if isinstance(value, int | float | PickledArray) else ())
    return float(array.item()) if array.size == 1 and array.dtype.kind in "biuf" else None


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


def _recording(
    path: Path, steps: Sequence[_Step], scalars: Mapping[str, NDArray], takeovers: NDArray | None, hints: Hints
) -> Recording:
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
    outcomes, infos = find_outcomes(scalars), list(map(_info, steps))
    rewards = None
    if "rewards" in last:
        rewards = column([to_array(step["rewards"]) for step in steps], count, "rewards")
    elif key := outcomes.get("reward"):
        rewards = column(scalars[key], count, key)
    flags = {key.removeprefix("infos."): values != 0 for key, values in scalars.items() if key.startswith("infos.")}
    columns = {**{key: values[:, None] for key, values in scalars.items()}, **vectors, "actions": actions}
    for key in (hints.columns.names & last.keys()) - set(_KEYS[:3]) if hints.columns else ():
        columns[key] = rows([to_array(step[key]) for step in steps], count, key)
    return Recording(
        path,
        vectors,
        cutter,
        actions,
        rewards,
        successes=hints.own_flags(scalars).get("success"),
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
