"""Arms as their owners have them."""

import mujoco
import numpy as np
from helpers import ROOT

from robot_rl.control.kinematics import Chain
from robot_rl.control.urdf import read_urdf
from robot_rl.twin.description import describe_arm

SO101 = ["robot=twin_so101", "task=so101_pick_place"]


def ur5e_urdf(folder):
    """A bare UR5e with the links `base_link` and `tool0`. The twin makes its joints servos."""
    model = mujoco.MjModel.from_xml_path(str(ROOT / "sim" / "arms" / "ur5e.xml"))
    path = folder / "ur5e.urdf"
    path.write_text(describe_arm(model, model.site("flange").id, list(range(6)), "base_link", "tool0"))
    return path


def chain_of(arm, folder):
    """The packaged URDF of `so101`, or that of `ur5e`."""
    if arm == "so101":
        return Chain(read_urdf("so101"), "base_link", "gripper_frame_link")
    return Chain(read_urdf(str(ur5e_urdf(folder))), "base_link", "tool0")


def forward_kinematics_error(arm, folder, count):
    """The furthest (m) that the flange, or a point 0.1 m along one of its axes, is from where the MJCF has it."""
    chain, model = chain_of(arm, folder), mujoco.MjModel.from_xml_path(str(ROOT / "sim" / "arms" / f"{arm}.xml"))
    data, worst = mujoco.MjData(model), 0.0
    for joints in np.random.default_rng(0).uniform(chain.low, chain.high, (count, len(chain.names))):
        data.qpos[[model.joint(name).qposadr[0] for name in chain.names]] = joints
        mujoco.mj_kinematics(model, data)
        pose, site = chain.locate(joints)[0], data.site("flange")
        turns = 0.1 * (pose.rotation - site.xmat.reshape(3, 3)).T
        worst = max(worst, *np.linalg.norm(pose.position - site.xpos + np.vstack([turns, np.zeros(3)]), axis=1))
    return float(worst)
