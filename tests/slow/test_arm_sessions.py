"""Whole commands on the twin, on franky-sim, and on the stand-ins for CRISP and a UR."""

import numpy as np
import pytest
from fake_hid import Mouse
from franka_sim import franka_sim
from helpers import SMALL_AGENT, unique_namespace
from outside_controller import Crisp, FziOnUr, bridged
from probe import probing
from scripted_hand import attend

from robot_rl.data.episodes import EpisodeStore
from robot_rl.settings.loading import load_config


@pytest.fixture(scope="module")
def franka():
    with franka_sim() as (_, overrides):
        yield [*overrides, "task=reach_pose", "camera=none"]


def test_the_twin_conforms(start):
    result = start("conform").finish()
    assert result["checks"] > 30
    assert not result["warnings"]


def test_crisp_conforms_through_its_bridge(start):
    theirs = unique_namespace()
    robot, overrides = bridged("crisp", theirs)
    with probing(theirs) as probe:
        outside = Crisp(probe, robot, caps=(2000, 100))
        command = start("conform", *overrides, "robot.attended=false", f"namespace={theirs}/ours")
        probe.expect(lambda: command.process.poll() is not None)
        assert not command.finish()["failures"]
        assert outside.value("task.k_rot_y") == 75


def test_without_a_cell_doctor_names_a_urs_offset_and_stiffness_and_changes_nothing(start):
    theirs = unique_namespace()
    robot, overrides = bridged("ur", theirs)
    with probing(theirs) as probe:
        outside = FziOnUr(probe, robot, offset=[12, 0, 0])
        target = outside.target
        command = start("doctor", *overrides, "task.gains.stiffness=1000", f"namespace={theirs}/ours")
        probe.expect(lambda: command.process.poll() is not None)
    result = command.finish(status=1)
    found = {each["check"]: each["detail"] for each in (*result["failures"], *result["warnings"])}
    assert "12.0 N" in found["sensor offset"]
    assert "trans_x of 500" in found["stiffness"]
    assert (outside.calls, outside.stiffest) == ([], 500)
    assert outside.target is target


def test_the_franka_conforms(franka, start):
    assert not start("conform", *franka, "robot.attended=false", f"namespace={unique_namespace()}").finish()["failures"]


def test_spacemouse_demos_with_the_hand_train_export_and_deploy(franka, start, tmp_path):
    namespace, mouse, task = unique_namespace(), Mouse(tmp_path / "hid"), load_config(franka).task
    cell = [*franka, f"namespace={namespace}", "task.gripper=true", "task.reset.gripper=open"]

    def run(*arguments, demonstrate=False, first=lambda probe: None):
        command = start(*arguments, env=mouse.environment)
        with probing(namespace) as probe:
            first(probe)
            attend(probe, mouse, task, demonstrate, lambda: command.process.poll() is not None, 90)
        return command.finish()

    def close_the_hand(probe):
        attend(probe, mouse, task, True, lambda: probe.actor.content.get("phase") == "acting", 60)
        mouse.click(0)

    patient = "task.max_steps=400"  # on a busy machine the simulator runs far slower than the steps
    assert (
        run("record", *cell, patient, "episodes=2", "out=demos", demonstrate=True, first=close_the_hand)["episodes"]
        == 2
    )
    first, second = (stored.load() for stored in EpisodeStore(tmp_path / "demos").episodes())
    assert first.info.operators == ["spacemouse"]
    assert first.actions[:, 6].tolist().count(-1) == 1 == np.count_nonzero(first.actions[:, 6])
    assert first.observations["state"][-1, 18] < 0.5 < 0.95 < second.observations["state"][0, 18]

    agent = [key for key in SMALL_AGENT if key.startswith("agent")]
    assert run("train", *cell, *agent, "demos=demos", "stop.robot_minutes=0.05", "run_dir=run")["episodes"]
    start("export", "policy=run", "out=policy.onnx").finish()
    assert run("deploy", "policy=policy.onnx", "episodes=1", "task.max_steps=5")["episodes"] == 1
