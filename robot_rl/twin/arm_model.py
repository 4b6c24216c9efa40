"""Loads an arm as its owner has it, from an MJCF or a URDF, and adds what the twin needs."""

import logging
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import mujoco
import numpy as np

from robot_rl.control.urdf import parse_urdf, read_urdf
from robot_rl.core.errors import ConfigError, unknown_choice

_FLANGES = ("flange", "attachment_site", "tool0", "gripper_frame_link")  # ours, Menagerie's, ROS's, the SO-101's
_ARMATURE, _DAMPING = 0.1, 0.3  # kg m², Nm s/rad: without a geared motor's inertia, the light last links fly off
_FULL_TORQUE_AT, _SERVO_LAG = 0.02, 0.03  # rad, s: an industrial joint, for a URDF, which says nothing of its servos
_USUAL_TORQUE = 50.0  # Nm, where a URDF gives none
_ARM_GROUP = 2
_log = logging.getLogger(__name__)


def load_arm(path: Path, flange: str | None) -> mujoco.MjSpec:
    """It has a site `flange`, and a numeric `home` with a value for each actuator. Raises MuJoCo's `ValueError`."""
    arm = _from_urdf(path) if path.suffix == ".urdf" else mujoco.MjSpec.from_file(str(path))
    last = _mark_flange(arm, path, flange)
    if not arm.numeric("home"):
        _adopt(arm, last)
    return arm


def feature(model: Any, name: str, default: float) -> float:
    """The value of a `<numeric>` that an arm's MJCF may have."""
    index = mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_NUMERIC, name)
    return default if index < 0 else float(model.numeric(index).data[0])


def _mark_flange(arm: mujoco.MjSpec, path: Path, name: str | None) -> Any:
    """Returns the body that carries it. A site outranks a link, since ROS's link `flange` points along x."""
    sites, bodies = ({part.name: part for part in parts if part.name} for parts in (arm.sites, arm.bodies[1:]))
    for each in [name] if name else _FLANGES:
        if each in sites:
            site = sites[each]
        elif each in bodies and (name or each != "flange"):
            site = bodies[each].add_site(group=3)
        else:
            continue
        if each != "flange" and "flange" in sites:
            sites["flange"].name = ""
        site.name = "flange"
        return site.parent
    if name:
        raise unknown_choice(f"robot.flange in {path.name}", name, [*sites, *bodies])
    raise ConfigError(f"{path} needs a site named 'flange', or robot.flange to name the link that carries the tool.")


def _adopt(arm: mujoco.MjSpec, last: Any) -> None:
    """For a model that was not written for the twin. The scene's tool replaces its hand, and alone collides."""
    chain = [last]
    while chain[-1].parent:
        chain.append(chain[-1].parent)
    posture = _home_by_joint(arm)
    for key in list(arm.keys):
        arm.delete(key)
    for body in chain:
        for child in list(body.bodies):
            if not any(child.id == link.id for link in chain) and child.find_all(mujoco.mjtObj.mjOBJ_JOINT):
                arm.delete(child)
    for light in list(arm.lights):
        arm.delete(light)
    for geom in arm.geoms:
        geom.contype = geom.conaffinity = 0
        geom.group = max(geom.group, _ARM_GROUP)
    for kind, parts in (("body", arm.bodies), ("site", arm.sites)):
        for part in parts:
            if part.name == "tool":  # the name is the tool's own
                part.name = f"arm_tool_{kind}"
    if not arm.actuators:
        for joint in arm.joints:
            _add_servo(arm, joint)
    for joint in arm.joints:
        joint.armature = joint.armature or _ARMATURE
        joint.damping[0] = joint.damping[0] or _DAMPING
    home = [posture.get(actuator.target, 0.0) for actuator in arm.actuators]
    arm.add_numeric(name="home", data=home, size=len(home))


def _home_by_joint(arm: mujoco.MjSpec) -> dict[str, float]:
    model = arm.compile()
    posture = model.key_qpos[0] if model.nkey else model.qpos0
    return {model.joint(index).name: float(posture[place]) for index, place in enumerate(model.jnt_qposadr)}


def _add_servo(arm: mujoco.MjSpec, joint: Any) -> None:
    torque = joint.actfrcrange[1] or _USUAL_TORQUE
    stiffness = torque / _FULL_TORQUE_AT
    servo = arm.add_actuator(target=joint.name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
    servo.set_to_position(kp=stiffness, kv=0)
    joint.damping[0] += stiffness * _SERVO_LAG
    # Most of the servo's torque goes into that damping, so a limit on it would only be one on speed.
    joint.actfrclimited, joint.actfrcrange = False, np.zeros(2)


def _from_urdf(path: Path) -> mujoco.MjSpec:
    robot = parse_urdf(read_urdf(str(path)), str(path))
    left_out = []
    for link in robot.findall("link"):
        for shape in (*link.findall("visual"), *link.findall("collision")):
            mesh = shape.find("geometry/mesh")
            if mesh is not None and (found := _find_mesh(mesh.get("filename", ""), path)):
                mesh.set("filename", str(found))
            elif mesh is not None:
                left_out.append(mesh.get("filename"))
                link.remove(shape)
    if left_out:
        _log.info("The twin does not draw %d meshes of %s, such as %s.", len(left_out), path.name, left_out[0])
    for theirs in robot.findall("mujoco"):
        robot.remove(theirs)
    # Fixed links stay, since one of them is the flange. Many have no mass, or an impossible inertia.
    options = {"fusestatic": "false", "discardvisual": "false", "strippath": "false", "balanceinertia": "true"}
    options |= {"boundmass": "1e-4", "boundinertia": "1e-8"}
    ElementTree.SubElement(ElementTree.SubElement(robot, "mujoco"), "compiler", options)
    return mujoco.MjSpec.from_string(ElementTree.tostring(robot, encoding="unicode"))


def _find_mesh(name: str, urdf: Path) -> Path | None:
    """MuJoCo reads STL and OBJ. A `package://` is looked for in the folders that hold the URDF."""
    if name.startswith("package://"):
        package, _, inside = name.removeprefix("package://").partition("/")
        places = [place for folder in urdf.parents for place in (folder / inside, folder / package / inside)]
    else:
        places = [urdf.parent / name.removeprefix("file://")]
    return next((place for place in places if place.suffix.lower() in (".stl", ".obj") and place.is_file()), None)
