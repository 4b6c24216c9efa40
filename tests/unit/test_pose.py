import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from robot_rl.control.action import action_to_target, stick_to_action
from robot_rl.core.pose import Pose, from_rotvec, multiply, to_rotvec
from robot_rl.core.seeds import start_seed
from robot_rl.core.spec import ActionScale

SCALE = ActionScale(translation=0.01, rotation=0.06)


def random_poses(count):
    rng = np.random.default_rng(0)
    return [Pose.of(rng.uniform(-1, 1, 3), Rotation.from_quat(rng.normal(size=4)).as_quat()) for _ in range(count)]


def test_rotations_agree_with_scipy():
    poses = random_poses(100)
    for first, second in zip(poses, poses[::-1], strict=True):
        one, other = Rotation.from_quat(first.quaternion), Rotation.from_quat(second.quaternion)
        assert first.rotation == pytest.approx(one.as_matrix())
        assert to_rotvec(first.quaternion) == pytest.approx(one.as_rotvec())
        assert to_rotvec(-first.quaternion) == pytest.approx(one.as_rotvec())
        assert Rotation.from_quat(from_rotvec(one.as_rotvec())).approx_equal(one)
        assert Rotation.from_quat(multiply(first.quaternion, second.quaternion)).approx_equal(one * other)
        assert first.moved(first.offset_to(second)).offset_to(second) == pytest.approx(np.zeros(6), abs=1e-9)


def test_a_pure_translation_commands_no_rotation():
    for pose in random_poses(1000):
        target = action_to_target(np.array([1, -0.5, 0.2, 0, 0, 0]), pose, SCALE)
        assert target.quaternion == pytest.approx(pose.quaternion)
        along_tool = Rotation.from_quat(pose.quaternion).apply([0.01, -0.005, 0.002])
        assert target.position - pose.position == pytest.approx(along_tool)


def test_an_action_on_three_axes_turns_by_exactly_that_rotation():
    for pose in random_poses(20):
        target = action_to_target(np.array([0, 0, 0, 1, -1, 0.5]), pose, SCALE)
        turn = Rotation.from_quat(pose.quaternion).inv() * Rotation.from_quat(target.quaternion)
        assert turn.as_rotvec() == pytest.approx([0.06, -0.06, 0.03])


def test_a_stored_operator_action_replays_to_where_the_stick_pointed():
    axes = np.array([0.5, -0.3, 0.1, 0.2, 0.0, -0.4])
    for pose in random_poses(20):
        target = action_to_target(stick_to_action(axes, pose), pose, SCALE)
        assert pose.offset_to(target) == pytest.approx(axes * np.repeat([0.01, 0.06], 3), abs=1e-8)


def test_a_full_diagonal_push_stays_in_range_and_keeps_its_direction():
    for pose in random_poses(20):
        action = stick_to_action(np.ones(6), pose)
        motion = action_to_target(action, pose, SCALE).position - pose.position
        assert np.abs(action).max() <= 1
        assert motion / motion[0] == pytest.approx(np.ones(3), abs=1e-5)


def test_trials_never_share_a_start_with_training_or_demos():
    seeds = [
        start_seed(purpose, seed, index)
        for purpose in ("demo", "training", "trial")
        for seed in range(3)
        for index in range(200)
    ]
    assert len(set(seeds)) == len(seeds)
    assert max(seeds) < 1 << 62
