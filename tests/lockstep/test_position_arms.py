"""The Cartesian layer, and the twin on arms as their owners have them."""

import numpy as np
import pytest
from helpers import ROOT
from own_arms import SO101, forward_kinematics_error, ur5e_urdf
from random_commands import count_joint_violations

from robot_rl.control.cartesian import CartesianLayer, JointReading
from robot_rl.control.joint_settings import JointSettings
from robot_rl.control.kinematics import Chain
from robot_rl.control.urdf import read_urdf
from robot_rl.core.errors import ConfigError
from robot_rl.core.pose import norm
from robot_rl.core.seeds import start_seed
from robot_rl.settings.loading import load_config
from robot_rl.settings.twins import build_twin

BENT = np.array([0, -1.5, 1.5, -1.5, -1.5, 0])


@pytest.fixture
def ur5e(tmp_path):
    return Chain(read_urdf(str(ur5e_urdf(tmp_path))), "base_link", "tool0")


def as_in_menagerie(folder):
    """Position actuators, a keyframe and its own name for the flange, but no armature and no damping."""
    text = (ROOT / "sim" / "arms" / "ur5e.xml").read_text().replace(' armature="0.1" damping="0.3"', "")
    home = text.partition('data="')[2].partition('"')[0]
    text = text[: text.index("<custom>")] + text[text.index("</custom>") + 9 :]
    text = text.replace("<motor", '<position kp="2000" kv="100"').replace("ctrlrange", "forcerange")
    text = text.replace("</mujoco>", f'<keyframe><key qpos="{home}"/></keyframe></mujoco>')
    (folder / "theirs.xml").write_text(text.replace('"flange"', '"attachment_site"'))
    return folder / "theirs.xml"


@pytest.mark.parametrize("make", [ur5e_urdf, as_in_menagerie, None])
def test_the_operator_does_the_task_on_an_arm_of_servos(lockstep, tmp_path, make):
    overrides = [f"robot.arm={make(tmp_path)}"] if make else [*SO101, "task.operator=brisk"]  # who never errs
    actor, _ = lockstep(*overrides, "camera=none", "transport=local", demonstrate=True)
    assert actor.run_episode(None, "demo", 0, start_seed("demo", 0, 0)).info.ending == "success"


@pytest.mark.parametrize("arm", ["so101", "ur5e"])
def test_forward_kinematics_agree_with_mujoco(arm, tmp_path):
    assert forward_kinematics_error(arm, tmp_path, 50) < 1e-4


@pytest.mark.parametrize("arm", ["so101", "ur5e"])
def test_random_targets_keep_each_joint_within_its_range_speed_and_lead(arm, tmp_path):
    result = count_joint_violations(arm, tmp_path, 1500, seed=0)
    assert result["violations"] == 0
    assert result["steps_at_a_limit"] > 0


def test_with_a_sensor_it_presses_with_the_springs_force(tmp_path):
    twin = build_twin(load_config([f"robot.arm={ur5e_urdf(tmp_path)}", "camera=none"]))
    arm, forces = twin.arms[0], []
    for _ in range(130):
        arm.set_target(arm.state.pose.moved(np.array([0, 0.04 - arm.state.pose.position[1], -0.01, 0, 0, 0])))
        twin.tick()
        forces.append(norm(arm.true_state.wrench[:3]))
    assert forces[-20:] == pytest.approx([10] * 20, abs=2)


def test_a_wrong_payload_shows_as_force_and_does_not_move_the_arm(ur5e):
    layer, (pose, jacobian) = CartesianLayer(ur5e, JointSettings(), BENT), ur5e.locate(BENT)
    torques = ur5e.gravity(BENT) + jacobian[2] * 100
    for _ in range(50):
        state = layer.observe(JointReading(layer.command, np.zeros(6), torques))
        layer.step(pose, 0.02)
    assert pose.to_parent_axes(state.wrench)[2] < -30
    assert layer.command == pytest.approx(BENT, abs=1e-9)


def test_an_outstretched_arm_comes_to_rest(ur5e):
    layer, path = CartesianLayer(ur5e, JointSettings(), BENT), []
    beyond = ur5e.locate(BENT)[0].moved(np.array([2.0, 0, 0, 0, 0, 0]))
    for _ in range(900):
        layer.observe(JointReading(layer.command, np.zeros(6)))
        path.append(ur5e.locate(layer.step(beyond, 0.02))[0].position)
    assert path[-1][0] > 0.75
    assert np.ptp(path[-25:], axis=0).max() < 0.003


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (lambda urdf: urdf.replace("gripper_frame_link", "tip"), "tool link in mine 'gripper_frame_link'"),
        (lambda urdf: urdf[:-20], "mine is not XML"),
        (lambda urdf: "<mujoco/>", "no URDF"),
        (lambda urdf: '<robot xmlns:xacro="http://ros.org/wiki/xacro"><xacro:arm/></robot>', "xacro macros"),
        (lambda urdf: urdf.replace('upper="1.69"', 'upper="-1.69"'), "'elbow_flex' has no range"),
    ],
)
def test_a_wrong_urdf_is_refused_by_name(text, said):
    with pytest.raises(ConfigError, match=said):
        Chain(text(read_urdf("so101")), "base_link", "gripper_frame_link", "mine")


def test_a_workspace_out_of_reach_is_refused():
    with pytest.raises(ConfigError, match="out of the arm's reach at"):
        load_config([*SO101, "task.workspace.high=[0.6,0.09,0.055]"])
