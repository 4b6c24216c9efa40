"""`robot-rl fit`, against a twin whose faults are known."""

import pytest

from robot_rl.settings.loading import load_config

KNOWN = {"stiffness": 0.8, "damping": 1.3, "joint_friction": 0.7, "payload": 0.12}


def test_a_fit_recovers_known_parameters_and_writes_a_twin(cli):
    cell = [f"robot.mismatch.{key}={value}" for key, value in KNOWN.items()] + ["robot.sensor_delay=0.02"]
    cli("record", "task=reach", "camera=none", "transport=local", "episodes=3", "out=demos", *cell)
    result = cli("fit", "path=demos", "task=reach", "robot=twin_random", "out=mine.yaml")
    assert result["fitted"] == pytest.approx(KNOWN | {"delay": 0.02}, rel=0.1)
    assert result["gap_after"]["step_mm"] < result["gap_before"]["step_mm"] / 5
    robot = load_config(["robot=mine.yaml"]).robot
    assert (robot.mismatch.damping, robot.action_delay, robot.textures) == (result["fitted"]["damping"], 0.02, 1)

    assert "must not exist" in cli("fit", "path=demos", "task=reach", "out=mine.yaml", fails=True)["error"]
    assert "task=reach" in cli("fit", "path=demos", "out=b.yaml", fails=True)["error"]
    assert "moves no arm" in cli("fit", "path=demos", "robot=cell", "out=b.yaml", fails=True)["error"]
    assert "needs 3 episodes" in cli("fit", "path=demos", "task=reach", "episodes=2", "out=b.yaml", fails=True)["error"]
