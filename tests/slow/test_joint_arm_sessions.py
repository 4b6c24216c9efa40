"""The commands, on the real drivers of arms that take joint positions."""

import pytest
from joint_cell import JointCell
from joint_holds import hold_trials

pytestmark = pytest.mark.parametrize("kind", ["so101", "ros2_control"])


def test_it_conforms(kind, start, tmp_path):
    with JointCell(tmp_path, kind, "camera.size=16") as cell:
        keys = [key for key in cell.real if key.startswith(("robot", "namespace"))]
        result = start("conform", *keys, "robot.attended=false").finish()
    assert [warning["check"] for warning in result["warnings"]] == ["force stop"]  # the twin's sensor has no noise


def test_the_death_of_our_node_leaves_the_arm_still(kind, tmp_path):
    with JointCell(tmp_path, kind, "camera.size=16") as cell:
        for (trial,) in hold_trials(cell, 1).values():
            assert trial["speed"] > 0.02
            assert trial["metres"] < 0.02
