import numpy as np
import pytest

from robot_rl.core.pose import Pose, from_rotvec
from robot_rl.core.seeds import start_seed
from robot_rl.settings.loading import load_config
from robot_rl.settings.twins import build_twin


@pytest.fixture(scope="module")
def twin():
    return build_twin(load_config(["task=usb_insert"]))


def drop(twin, pose):
    twin.data.joint(twin.model.body("plug").jntadr[0]).qpos[:] = [*pose.position, *pose.quaternion[[3, 0, 1, 2]]]
    for _ in range(50):
        twin.tick()
    return twin.truth().bodies["plug"]


def test_the_operator_grasps_the_plug_and_inserts_it(lockstep):
    actor, robot = lockstep("task=usb_insert", "camera=none", demonstrate=True)
    for index in range(2):
        assert actor.run_episode(None, "demo", index, start_seed("demo", 7, index)).info.success
        assert robot.twin.truth().openings[0] == pytest.approx(12 / 50, abs=0.02)


def test_the_operator_opens_fingers_that_missed_and_grasps_again(lockstep):
    actor, _ = lockstep("task=usb_insert", "camera=none", "task.reset.gripper=closed", demonstrate=True)
    assert actor.run_episode(None, "demo", 0, 3).info.success


@pytest.mark.parametrize(("sideways", "yaw", "enters"), [(0, 0, True), (0.004, 0, False), (0, 0.5, False)])
def test_only_an_aligned_tongue_enters(twin, sideways, yaw, enters):
    twin.lay_out(1)
    drop(twin, twin.truth().bodies["socket"].moved(np.array([0, sideways, 0.001, 0, 0, yaw])))
    assert twin.succeeded() == enters


@pytest.mark.parametrize("turn", [(1.57, 0, 0), (0, 1.57, 0)])
def test_a_plug_on_its_side_stands_up_again(twin, turn):
    twin.lay_out(1)
    plug = drop(twin, Pose.of([0.45, -0.06, 0.01], from_rotvec(np.array(turn))))
    assert plug.rotation[2, 2] > 0.99
    assert not twin.succeeded()
