"""Works out how a base policy sees and moves this cell, from `agent.base` and from what a checkpoint says of itself."""

import logging
from dataclasses import replace
from typing import TYPE_CHECKING, get_args

import numpy as np
from numpy.typing import NDArray

from robot_rl.control.joint_units import ALL_SMALL, JointUnit, to_radians
from robot_rl.control.urdf import read_urdf
from robot_rl.core.errors import ConfigError, DataError, unknown_choice
from robot_rl.core.pose import Pose, to_rotvec
from robot_rl.core.spec import STATE, Spec
from robot_rl.data.embodiment import PARTS, ActionSpace, Embodiment, MismatchError, Picture
from robot_rl.learning.settings import BaseSettings
from robot_rl.runs.base_policy.checkpoint import ACTION, Checkpoint
from robot_rl.settings.config import Config
from robot_rl.settings.trust import require_trust

if TYPE_CHECKING:
    from robot_rl.control.kinematics import Chain

_USUAL_MARGIN = 0.15  # m beyond the workspace, within which a policy's mean place must lie
_STATE_INPUT = "observation.state"
_log = logging.getLogger(__name__)


def match_settings(base: BaseSettings, config: Config) -> Embodiment:
    """For a base that says nothing of itself. Without `base.inputs` it gets our observation, under our names."""
    spec = config.spec
    vectors, cameras = _given_inputs(base, spec)
    pictures = {name: Picture(camera) for name, camera in cameras.items()}
    if not base.inputs:
        vectors = {STATE: (STATE,)}
        pictures = {name: Picture(name, (view.height, view.width)) for name, view in spec.cameras.items()}
    found = Embodiment(spec, vectors, pictures, base.actions or "own", gripper=base.gripper or (0.0, 1.0))
    used = _foreign_parts(found)
    if "joints" in used:
        if not base.joint_unit:
            raise ConfigError("agent.base.joint_unit is missing: rad, deg or percent.")
        found = replace(found, chain=arm_chain(config), joint_unit=base.joint_unit)
    return replace(found, usual_turn=to_rotvec(config.task.start.quaternion)) if "pose" in used else found


def match_checkpoint(base: BaseSettings, config: Config, checkpoint: Checkpoint) -> Embodiment:
    """What `base` leaves open follows from the sizes of its inputs, and from where its training data lay."""
    spec = config.spec
    vectors, cameras = _given_inputs(base, spec)
    for name in sorted(vectors.keys() - checkpoint.vectors.keys()) + sorted(
        cameras.keys() - checkpoint.pictures.keys()
    ):
        raise unknown_choice("input of the base policy", name, [*checkpoint.vectors, *checkpoint.pictures])
    for name in sorted(checkpoint.vectors.keys() - vectors.keys() - {_STATE_INPUT}):
        raise ConfigError(f"The base policy needs '{name}'. Say what that is, as agent.base.inputs.PART={name}.")
    if checkpoint.reads_text and not base.prompt:
        raise ConfigError("The base policy reads the task's text. Give the one that it learned, as agent.base.prompt.")
    pictures = {
        name: Picture(cameras.get(name) or _namesake(name, spec), size) for name, size in checkpoint.pictures.items()
    }
    start = Embodiment(spec, vectors, pictures)
    if spec.grip_columns and ACTION + ".max" in checkpoint.statistics:
        closed, opened = (float(checkpoint.statistics[f"{ACTION}.{end}"][-1]) for end in ("min", "max"))
        start = replace(start, gripper=(closed, opened) if closed < opened else start.gripper)
    start = replace(start, gripper=base.gripper or start.gripper)
    return _only_fit(_readings(start, base, config, checkpoint), config, checkpoint)


def arm_chain(config: Config) -> "Chain":
    """The kinematics of the first arm. Raises `ConfigError` if nothing describes it."""
    from robot_rl.control.kinematics import Chain  # only joints need Pinocchio

    robot = config.robot
    if robot.kind == "twin":
        from robot_rl.settings.twins import build_twin

        require_trust({"task": config.task.model_dump(mode="json")})
        return Chain(build_twin(config).arms[0].describe("base", "tool"), "base", "tool")
    if not robot.urdf:
        raise ConfigError("A base policy in joint space needs the arm's kinematics. Give robot.urdf.")
    return Chain(read_urdf(robot.urdf), robot.base_frame, robot.tool_frame, robot.urdf)


def require_near_workspace(pose: Pose, config: Config, margin: float, what: str) -> None:
    if config.task.workspace.depth(pose.position) < -margin:
        raise MismatchError(f"{what} {pose.position.round(3).tolist()} m, far outside task.workspace")


def _given_inputs(base: BaseSettings, spec: Spec) -> tuple[dict[str, tuple[str, ...]], dict[str, str]]:
    """By the base's names: the parts of each vector, and the camera of each picture."""
    cameras = {*spec.cameras, *map(spec.source_of, spec.cameras)}
    for ours in sorted(base.inputs.keys() - cameras - {*PARTS}):
        raise unknown_choice("camera or part in agent.base.inputs", ours, [*cameras, *PARTS])
    vectors: dict[str, tuple[str, ...]] = {}
    for part in (part for part in PARTS if part in base.inputs):
        vectors[base.inputs[part]] = (*vectors.get(base.inputs[part], ()), part)
    return vectors, {theirs: ours for ours, theirs in base.inputs.items() if ours not in PARTS}


def _namesake(name: str, spec: Spec) -> str:
    cameras = sorted({*spec.cameras, *map(spec.source_of, spec.cameras)})
    if (last := name.rpartition(".")[2]) not in cameras:
        raise ConfigError(
            f"The base policy needs the camera '{name}', and this cell has {', '.join(cameras) or 'none'}. "
            f"Say which it is, as agent.base.inputs.CAMERA={name}."
        )
    return last


def _foreign_parts(embodiment: Embodiment) -> set[str]:
    """Raises `ConfigError` if the task has no such parts."""
    spec = embodiment.spec
    used = {embodiment.actions, *(part for parts in embodiment.vectors.values() for part in parts)} - {"own", STATE}
    if used and (len(spec.arms) != 1 or spec.layout[0][0].wrench):
        raise ConfigError(f"A base policy's {min(used)} can only be those of one arm that follows poses.")
    if "gripper" in used and not spec.grip_columns:
        raise ConfigError("agent.base.inputs has the gripper, and this task has none. Set task.gripper=true.")
    return used


def _readings(start: Embodiment, base: BaseSettings, config: Config, checkpoint: Checkpoint) -> list[Embodiment]:
    """Each way to understand the checkpoint that `base` allows, the likeliest first."""
    grip = ("gripper",) if start.spec.grip_columns else ()
    units: tuple[JointUnit, ...] = (base.joint_unit,) if base.joint_unit else ("deg", "percent", "rad")
    is_open = _STATE_INPUT in checkpoint.vectors and _STATE_INPUT not in start.vectors
    readings = []
    # Steps of ±1 look alike in any frame and at any scale, so they pass for ours only beside our own state.
    for space in get_args(ActionSpace):
        parts = (STATE,) if space == "own" else (space, *grip)
        vectors = {**start.vectors, _STATE_INPUT: parts} if is_open else start.vectors
        if is_open or space == (base.actions or space):
            readings.append(replace(start, vectors=vectors, actions=base.actions or space))
    if len(start.spec.arms) != 1 or _has_our_state(readings[0], checkpoint):
        readings = readings[:1]
    chain, found = None, []
    for reading in readings:
        if "joints" not in _foreign_parts(reading):
            found.append(reading)
        elif config.robot.urdf or config.robot.kind == "twin" or len(readings) == 1:
            chain = chain or arm_chain(config)
            found += [replace(reading, chain=chain, joint_unit=unit) for unit in units]
    return found


def _has_our_state(reading: Embodiment, checkpoint: Checkpoint) -> bool:
    return reading.vectors.get(_STATE_INPUT) == (STATE,) and checkpoint.size_of(_STATE_INPUT) == reading.spec.state_size


def _only_fit(readings: list[Embodiment], config: Config, checkpoint: Checkpoint) -> Embodiment:
    fitting, objections = [], []
    for reading in readings:
        try:
            fitting.append(_fitted(reading, config, checkpoint))
        except DataError as error:
            objections.append(f"As {_described(reading)}, {error}.")
    if not fitting:
        hint = "" if any(reading.chain for reading in readings) else " Joints would need robot.urdf."
        raise ConfigError(f"The base policy does not fit this task and arm. {' '.join(objections)}{hint}")
    first, *others = fitting
    # On an SO-101 the two units differ by a tenth, and a checkpoint does not say which it has.
    if [each.joint_unit for each in fitting] == ["deg", "percent"]:
        _log.warning("The base's joints are taken for degrees. If they are not, give agent.base.joint_unit=percent.")
    elif others:
        raise ConfigError(
            f"The base policy fits as {' and as '.join(map(_described, fitting))}. "
            "Give agent.base.actions and agent.base.joint_unit."
        )
    return first


def _described(reading: Embodiment) -> str:
    used = sorted(_foreign_parts(reading) - {"gripper"})
    words = {"joints": f"joints in {reading.joint_unit}", "pose": "a pose"}
    return " and ".join(words[part] for part in used) or "our own state and actions"


def _fitted(reading: Embodiment, config: Config, checkpoint: Checkpoint) -> Embodiment:
    """With the usual joints or turn of its training. Raises `DataError` if that cannot have been on this cell."""
    sizes = {name: reading.size_of(*parts) for name, parts in reading.vectors.items()} | {ACTION: reading.action_size}
    for name, size in sizes.items():
        if checkpoint.size_of(name) != size:
            raise DataError(f"its '{name}' would have {size} values, not {checkpoint.size_of(name)}")
    for name, parts in {**reading.vectors, ACTION: (reading.actions,)}.items():
        if f"{name}.mean" not in checkpoint.statistics:
            continue
        rows = [checkpoint.statistics.get(f"{name}.{key}") for key in ("mean", "min", "max")]
        values = np.array([row for row in rows if row is not None], np.float64)
        if parts[0] == "own" and np.abs(values).max() > 1.01:
            raise DataError(f"its actions would stay within ±1, and they reach {np.abs(values).max():g}")
        if parts[0] in ("joints", "pose"):
            reading = _placed(reading, config, parts[0], values[:, : reading.size_of(parts[0])], name)
    return reading


def _placed(reading: Embodiment, config: Config, space: str, values: NDArray, name: str) -> Embodiment:
    """`values` are the mean, and then any extremes."""
    if space == "joints" and reading.joint_unit != "rad" and np.abs(values).max() < ALL_SMALL:
        raise DataError(f"its '{name}' would not stay within ±{ALL_SMALL}")
    require_near_workspace(reading.poses(values, space)[0], config, _USUAL_MARGIN, f"its '{name}' would lie about")
    if space == "pose":
        return replace(reading, usual_turn=values[0, 3:])
    assert reading.chain
    return replace(reading, usual_joints=to_radians(values[0], reading.joint_unit, reading.chain))
