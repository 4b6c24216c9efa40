"""Arms as their owners have them."""

import mujoco
from helpers import ROOT

from robot_rl.twin.description import describe_arm

SO101 = ["robot=twin_so101", "task=so101_pick_place"]


def ur5e_urdf(folder):
    """A bare UR5e with the links `base_link` and `tool0`. The twin makes its joints servos."""
    model = mujoco.MjModel.from_xml_path(str(ROOT / "sim" / "arms" / "ur5e.xml"))
    path = folder / "ur5e.urdf"
    path.write_text(describe_arm(model, model.site("flange").id, list(range(6)), "base_link", "tool0"))
    return path
