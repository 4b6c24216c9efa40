from dataclasses import replace

import pytest

from robot_rl.core.seeds import start_seed
from robot_rl.settings.loading import load_config
from robot_rl.settings.twins import build_twin


@pytest.fixture(scope="module")
def twin():
    return build_twin(load_config(["task=relocate"]))


def drop(twin, position, ticks):
    twin.lay_out(0)
    twin.data.joint(twin.model.body("ball").jntadr[0]).qpos[:3] = position
    for _ in range(ticks):
        twin.tick()
    return twin.truth().bodies["ball"].position


def test_the_operator_takes_the_ball_there_and_back_with_no_scene_reset(lockstep):
    actor, robot = lockstep("task=relocate", "camera=none", demonstrate=True)
    sides = [robot.twin.truth().bodies["ball"].position[0] > 0.5]
    for index in range(3):
        assert actor.run_episode(None, "demo", index, start_seed("demo", 7, index)).info.success
        sides.append(robot.twin.truth().bodies["ball"].position[0] > 0.5)
    assert sides == [sides[0], not sides[0]] * 2


@pytest.mark.parametrize("position", [(0.502, 0.005, 0.045), (0.558, 0.049, 0.03), (0.442, -0.049, 0.03)])
def test_the_ball_rolls_back_into_reach_from_the_ridge_and_the_corners(twin, position):
    x, y, z = drop(twin, position, 100)
    assert 0.012 < abs(x - 0.5) < 0.06
    assert abs(y) < 0.028
    assert z < 0.014


def test_success_needs_the_ball_down_in_the_right_bin_and_the_fingers_open(twin):
    drop(twin, (0.54, 0, 0.03), 1)
    assert not twin.succeeded()
    drop(twin, (0.54, 0, 0.012), 1)
    assert twin.succeeded()
    assert not twin.succeeded(backward=True)
    assert not twin.scene.succeeded(replace(twin.truth(), openings=[0.48]))
