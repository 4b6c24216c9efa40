"""Describes an arm of the twin as a URDF, for `robot_description` and for the Cartesian layer."""

from collections.abc import Iterable, Sequence
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

import mujoco
import numpy as np

from robot_rl.control.urdf import add_joint, add_origin, numbers
from robot_rl.core.pose import Pose
from robot_rl.twin.skills import compose, seen_from

_TO_XYZW = np.array([1, 2, 3, 0])
_TO_OPTICAL = np.array([1.0, 0, 0, 0])  # MuJoCo's cameras look along -z, and ROS's along z
_LAST_DRAWN_GROUP = 2
_GEOM, _JOINT = mujoco.mjtGeom, mujoco.mjtJoint


def describe_arm(model: Any, site: int, actuators: Sequence[int], base: str, tool: str) -> str:
    """The links from `base`, the world's frame, to `tool`, the frame of `site`, and one for each camera.

    Only joints with `actuators` move. Each other body is merged into the link that carries it, at its zero.
    """
    data, robot = mujoco.MjData(model), Element("robot", name="twin")
    data.qpos[model.jnt_qposadr[model.actuator_trnid[actuators, 0]]] = 0
    mujoco.mj_kinematics(model, data)
    mujoco.mj_camlight(model, data)
    driven = {int(model.actuator_trnid[actuator, 0]): actuator for actuator in actuators}
    carriers = {0: (base, Pose.of([0, 0, 0]))}  # for each body: its link, and where that is in the world
    SubElement(robot, "link", name=base)
    root = model.body_rootid[model.site_bodyid[site]]
    for body in np.flatnonzero(model.body_rootid == root).tolist():
        parent, frame = carriers[model.body_parentid[body]]
        for joint in (each for each in driven if model.jnt_bodyid[each] == body):
            placed = Pose(data.xanchor[joint], data.xquat[body][_TO_XYZW])
            name = f"{_joint_name(model, joint)}_child"
            _add_moving_joint(robot, model, joint, driven[joint], parent, name, seen_from(frame, placed))
            parent, frame = name, placed
        carriers[body] = parent, frame
        # A link has one inertia, so each body is a link too.
        link = f"body_{model.body(body).name or body}"
        placed = Pose(data.xpos[body], data.xquat[body][_TO_XYZW])
        _add_body(add_joint(robot, parent, link, seen_from(frame, placed))[1], model, body)
    parent, frame = carriers[model.site_bodyid[site]]
    add_joint(robot, parent, tool, seen_from(frame, _pose(data.site_xpos[site], data.site_xmat[site])))
    for camera, body in enumerate(model.cam_bodyid):
        if body in carriers and (name := model.camera(camera).name):
            placed = compose(_pose(data.cam_xpos[camera], data.cam_xmat[camera]), Pose.of([0, 0, 0], _TO_OPTICAL))
            add_joint(robot, carriers[body][0], f"{name}_optical", seen_from(carriers[body][1], placed))
    return tostring(robot, encoding="unicode")


def _add_moving_joint(robot: Element, model: Any, index: int, motor: int, parent: str, child: str, at: Pose) -> None:
    joint, source = add_joint(robot, parent, child, at)[0], model.joint(index)
    hinge, slides = "revolute" if source.limited[0] else "continuous", _JOINT(source.type[0]) == _JOINT.mjJNT_SLIDE
    joint.attrib |= {"name": _joint_name(model, index), "type": "prismatic" if slides else hinge}
    SubElement(joint, "axis", xyz=numbers(source.axis))
    efforts = [model.actuator_forcerange[motor, 1]]
    if not model.actuator_biastype[motor]:
        efforts.append(model.actuator_ctrlrange[motor, 1])
    low, high = source.range
    # MJCF has no speed limit, and URDF wants one. None is written as 0.
    SubElement(joint, "limit", lower=str(low), upper=str(high), effort=str(max(efforts)), velocity="0")
    SubElement(joint, "dynamics", damping=str(source.damping[0]), friction=str(source.frictionloss[0]))


def _joint_name(model: Any, index: int) -> str:
    return model.joint(index).name or f"joint_{index}"


def _add_body(link: Element, model: Any, body: int) -> None:
    inertial, (x, y, z) = SubElement(link, "inertial"), map(str, model.body_inertia[body])
    add_origin(inertial, Pose(model.body_ipos[body], model.body_iquat[body][_TO_XYZW]))
    SubElement(inertial, "mass", value=str(model.body_mass[body]))
    SubElement(inertial, "inertia", ixx=x, iyy=y, izz=z, ixy="0", ixz="0", iyz="0")
    for geom in np.flatnonzero((model.geom_bodyid == body) & (model.geom_group <= _LAST_DRAWN_GROUP)):
        visual, size = SubElement(link, "visual"), model.geom_size[geom]
        add_origin(visual, Pose(model.geom_pos[geom], model.geom_quat[geom][_TO_XYZW]))
        shape, kind = SubElement(visual, "geometry"), _GEOM(model.geom_type[geom])
        if kind == _GEOM.mjGEOM_SPHERE:
            SubElement(shape, "sphere", radius=str(size[0]))
        elif kind in (_GEOM.mjGEOM_CYLINDER, _GEOM.mjGEOM_CAPSULE):
            SubElement(shape, "cylinder", radius=str(size[0]), length=str(2 * size[1]))
        else:  # a mesh is drawn as the box around it
            SubElement(shape, "box", size=numbers(2 * size))
        SubElement(SubElement(visual, "material", name=f"geom_{geom}"), "color", rgba=numbers(model.geom_rgba[geom]))


def _pose(position: Iterable[float], matrix: Any) -> Pose:
    quaternion = np.empty(4)
    mujoco.mju_mat2Quat(quaternion, matrix)
    return Pose.of(list(position), quaternion[_TO_XYZW])
