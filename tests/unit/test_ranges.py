"""A physical value in the wrong unit is refused, naming the unit, and one that a run has stored still opens."""

import re

import pytest

from robot_rl.core.errors import ConfigError
from robot_rl.core.spec import Spec
from robot_rl.jobs.importing import Importer
from robot_rl.settings.config import Config
from robot_rl.settings.loading import load_config

SLIPS = {
    "task.workspace.keep_out=[{low:[480,20,0],high:[520,40,60]}]": "m",
    "task.workspace.high=[550,50,110]": "m",
    "task.workspace.max_rotation=[2,2,1]": "rad",
    "task.workspace.max_rotation=[2,2,30]": "rad",
    "task.reset.position=[500,0,84]": "m",
    "task.reset.jitter=[5,5,0]": "m",
    "task.reset.waypoints=[[50,0,9]]": "m",
    "task.reset.steps=[{move:[500,0,90]}]": "m",
    "task.reset.tolerance=4": "m",
    "task.reset.gains.damping=1": "N s/m",
    "task.gains.damping=1": "N s/m",
    "task.gains.rotation_damping=0.1": "Nm s/rad",
    "task.gains.stiffness=2": "N/m",
    "task.action_scale.rotation=3": "rad",
    "task.wrench.torque=[0,800,0]": "Nm",
    "reward.goal.position=[500,0,20]": "m",
    "robot.franka.tool_position=[0,0,120]": "m",
    "robot.franka.payload_centre=[40,0,30]": "m",
    "robot.franka.payload_inertia=[-0.001,0.001,0.001]": "kg m²",
    "robot.franka.payload_mass=500": "kg",
    "robot.franka.collision_wrench=[5000,5000,5000,20,20,20]": "N",
    "robot.gripper={kind:robotiq,topic:grip,closed:227}": "rad",
    "camera.sources.wrist_1={kind:realsense,exposure_us:0.01}": "µs",
    "safety.max_speed=250": "m/s",
    "safety.command_timeout=200": "s",
}


@pytest.mark.parametrize(("override", "unit"), SLIPS.items())
def test_a_value_in_the_wrong_unit_is_refused_by_its_unit(override, unit):
    with pytest.raises(ConfigError, match=rf"^{override.partition('=')[0]}.* is refused: .* {re.escape(unit)}\b"):
        load_config([override])


def test_one_axis_may_turn_far_and_a_stiff_arm_keeps_the_usual_damping():
    load_config(["task.workspace.max_rotation=[2,0.1,0.1]", "task.gains.stiffness=5000"])


def test_a_file_is_refused_with_the_line_of_the_value(tmp_path):
    (tmp_path / "arm.yaml").write_text("kind: twin\nfranka:\n  tool_position:\n  - 0\n  - 0\n  - 120")
    with pytest.raises(ConfigError, match=r"arm\.yaml, line 6: robot\.franka\.tool_position=120"):
        load_config([f"robot={tmp_path}/arm.yaml"])


def test_what_was_stored_opens_with_a_warning_and_cannot_be_made_worse(caplog):
    stored = load_config().model_dump(mode="json")
    stored["task"]["gains"]["damping"] = 1.0
    stored["task"]["workspace"]["high"][0] = 550.0
    config = load_config(["task.max_steps=5"], stored)
    assert [message.split()[0] for message in caplog.messages] == [
        "task.workspace.high=550.0",
        "task.gains.damping=1.0",
    ]
    assert Config.model_validate_json(config.model_dump_json()) == config  # as the nodes get it
    assert Spec.model_validate(config.spec.model_dump()).arms["arm"].gains.damping == 1  # as episodes hold it
    for override in ("task.gains.stiffness=4000", "task.workspace.high=[560,0.05,0.11]"):
        with pytest.raises(ConfigError, match="is refused"):
            load_config([override], stored)


@pytest.mark.parametrize(("entry", "unit"), [("translation_scale: 25", "m"), ("rotation_scale: 10", "rad")])
def test_a_maps_scale_is_refused_by_its_unit(entry, unit, tmp_path):
    (tmp_path / "demos.pkl").touch()
    (tmp_path / "map.yaml").write_text(entry)
    with pytest.raises(ConfigError, match=rf"map\.yaml, line 1: .* {unit}\.$"):
        Importer(tmp_path / "demos.pkl", None, {}, [], tmp_path / "map.yaml")


def test_a_start_pose_in_millimetres_is_refused(tmp_path):
    (tmp_path / "demos.pkl").touch()
    with pytest.raises(ConfigError, match="cannot be in metres"):
        Importer(tmp_path / "demos.pkl", None, {"start_pose": "[550,0,120,1,0,0,0]"}, [])
