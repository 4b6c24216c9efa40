import numpy as np
import pytest

from robot_rl.core.errors import ConfigError, RobotError
from robot_rl.core.frames import cut_view
from robot_rl.core.pose import Pose, from_rotvec, norm
from robot_rl.core.seeds import start_seed
from robot_rl.core.spec import CameraSpec, Gains
from robot_rl.settings.loading import load_config
from robot_rl.twin.cameras import halve
from robot_rl.twin.scenes import find_scene
from robot_rl.twin.settings import TwinSettings
from robot_rl.twin.simulation import Twin
from robot_rl.twin.skills import compose, lying

DOWN = (1, 0, 0, 0)


def make_twin(scene="peg_insert", position=(0.5, 0, 0.084), reflex_force=150):
    return Twin(find_scene(scene), Gains(), [Pose.of(position, DOWN)], TwinSettings(reflex_force=reflex_force))


def push(twin, target, ticks):
    for _ in range(ticks):
        twin.arms[0].set_target(target)
        twin.tick()


class Replayed:
    version = None

    def __init__(self, actions):
        self._actions = iter(actions)

    def act(self, observation):
        return next(self._actions, np.zeros(6, np.float32))


def test_the_flange_is_where_franka_publishes_it_at_home():
    twin = make_twin()
    home = np.array([0, -np.pi / 4, 0, -3 * np.pi / 4, 0, np.pi / 2, np.pi / 4])
    twin.data.qpos[:] = home
    twin.lay_out(0)
    assert twin.data.body("tool").xpos == pytest.approx([0.3069, 0, 0.5903], abs=2e-4)


def test_the_ur5e_follows_the_table_that_universal_robots_publishes():
    twin = Twin(find_scene("reach"), Gains(), [Pose.of([0.5, 0, 0.084], DOWN)], TwinSettings(arm="ur5e"))
    table = [(0, 0.1625, 1), (-0.425, 0, 0), (-0.3922, 0, 0), (0, 0.1333, 1), (0, 0.0997, -1), (0, 0.0996, 0)]
    for joints in np.random.default_rng(0).uniform(-3, 3, (5, 6)):
        flange = lying(0, 0, 0, np.pi)  # the table's base, in base_link
        for angle, (a, d, quarter_turns) in zip(joints, table, strict=True):
            link = Pose.of([a, 0, d], from_rotvec(np.array([quarter_turns * np.pi / 2, 0, 0])))
            flange = compose(compose(flange, lying(0, 0, 0, angle)), link)
        twin.data.qpos[:] = joints
        twin.lay_out(0)
        assert twin.data.body("tool").xpos == pytest.approx(flange.position, abs=1e-9)
        assert twin.data.body("tool").xmat == pytest.approx(flange.rotation.ravel(), abs=1e-9)


def test_the_operator_demonstrates_on_the_ur5e(lockstep):
    actor, robot = lockstep("robot.arm=ur5e", "camera=none", demonstrate=True)
    assert len(robot.twin.arms[0].joint_names) == 6
    assert all(actor.run_episode(None, "demo", index, start_seed("demo", 7, index)).info.success for index in range(3))


def test_the_arm_stays_still_when_its_pose_is_sent_back():
    twin = make_twin()
    start = twin.arms[0].state.pose
    for _ in range(100):
        push(twin, twin.arms[0].state.pose, 1)
    assert norm(start.offset_to(twin.arms[0].state.pose)) < 1e-4


def test_pressing_on_the_table_reads_as_the_clipped_spring_pushing_back_along_the_tool():
    twin = make_twin("reach", (0.5, 0.1, 0.01))
    push(twin, Pose.of([0.5, 0.1, -0.1], DOWN), 150)
    assert twin.arms[0].state.wrench[2] == pytest.approx(-Gains().stiffness * Gains().clip, abs=2.5)
    assert norm(twin.arms[0].state.wrench[3:]) < 0.2  # about the tip, not about the arm's centre of mass
    assert twin.arms[0].state.pose.position[2] == pytest.approx(0, abs=3e-4)


def test_a_far_target_gives_a_bounded_speed():
    twin, speeds = make_twin("reach"), []
    for _ in range(400):  # far enough to stretch the arm into its singularity
        push(twin, Pose.of([2.0, 0, 0.3], DOWN), 1)
        speeds.append(norm(twin.arms[0].state.twist[:3]))
    assert 0.05 < max(speeds) < 0.2


def test_the_arm_holds_when_targets_stop():
    twin = make_twin()
    twin.arms[0].set_target(Pose.of([0.5, 0.2, 0.084], DOWN))
    for _ in range(100):
        twin.tick()
    assert 0.005 < twin.arms[0].state.pose.position[1] < 0.02


def test_after_a_reflex_the_target_restarts_from_the_measured_pose():
    twin = make_twin("reach", (0.5, 0.1, 0.01), reflex_force=5)
    push(twin, Pose.of([0.5, 0.1, -0.1], DOWN), 50)
    assert "reflex" in twin.arms[0].fault
    twin.arms[0].recover()
    for _ in range(25):
        twin.tick()
    assert not twin.arms[0].fault
    assert norm(twin.arms[0].state.wrench[:3]) < 5


@pytest.mark.parametrize(("sideways", "yaw", "enters"), [(0, 0, True), (0.004, 0, False), (0, 0.2, False)])
def test_only_an_aligned_peg_enters(sideways, yaw, enters):
    twin = make_twin()
    target = twin.scene.goal(twin.truth()).moved(np.array([0, sideways, 0, 0, 0, yaw]))
    twin = Twin(twin.scene, Gains(), [target.moved(np.array([0, 0, 0.023, 0, 0, 0]))], TwinSettings())
    push(twin, target.moved(np.array([0, 0, -0.006, 0, 0, 0])), 150)
    assert twin.succeeded() == enters
    assert enters or twin.arms[0].state.pose.position[2] > 0.038


def test_the_fixture_covers_its_stated_range():
    placed = [find_scene("peg_insert").place(np.random.default_rng(seed), [])["object"] for seed in range(500)]
    offsets = np.array([Pose.of([0.5, 0, 0.04]).offset_to(pose) for pose in placed])
    assert offsets.max(0) == pytest.approx([0.03, 0.03, 0, 0, 0, 0.3], rel=0.03)
    assert offsets.min(0) == pytest.approx([-0.03, -0.03, 0, 0, 0, -0.3], rel=0.03)


def test_an_unreachable_start_is_refused():
    with pytest.raises(RobotError, match="cannot reach"):
        make_twin(position=(2, 0, 0))


@pytest.mark.parametrize("task", ["reach", "peg_insert"])
def test_the_operator_demonstrates_but_a_demo_replayed_open_loop_fails(lockstep, task):
    actor, _ = lockstep(f"task={task}", "camera=none", demonstrate=True)
    demos = [actor.run_episode(None, "demo", index, start_seed("demo", 7, index)) for index in range(10)]
    assert sum(demo.info.success for demo in demos) >= 9
    assert all(demo.takeovers.all() for demo in demos)
    assert task != "peg_insert" or min(demo.info.start_pose[2] for demo in demos) >= 0.04 + 0.04
    actor, _ = lockstep(f"task={task}", "camera=none", "teleop=none", "task.max_steps=60")
    replays = [
        actor.run_episode(Replayed(demo.actions), "trial", index, start_seed("trial", 7, index))
        for index, demo in enumerate(demos)
    ]
    assert sum(replay.info.success for replay in replays) <= 2


def test_the_operator_takes_over_a_stalled_policy_late_and_hands_back(lockstep):
    actor, _ = lockstep("camera=none", "agent.nudge=0")
    takeovers = actor.run_episode(Replayed([]), "training", 0, 1).takeovers
    first = int(takeovers.argmax())
    assert 13 <= first <= 17
    assert 10 <= takeovers[first:].argmin() <= 20


def test_cameras_show_where_the_object_is_unless_blank(lockstep):
    views = {}
    for blank in ("false", "true"):
        _, robot = lockstep(f"robot.blank_cameras={blank}")
        for seed in (1, 2):
            robot.twin.lay_out(seed)
            views[blank, seed] = robot.cameras.capture()["wrist_1"].astype(int)
    assert np.abs(views["false", 1] - views["false", 2]).mean() > 3
    assert not views["true", 1].any()


@pytest.mark.parametrize(("height", "width"), [(64, 64), (17, 33)])
def test_halving_gives_the_pixels_that_a_real_camera_node_would(height, width):
    frame = np.random.default_rng(0).integers(0, 256, (2 * height, 2 * width, 3), np.uint8)[::-1]
    assert np.array_equal(halve(frame), cut_view(frame, CameraSpec(height=height, width=width)))


@pytest.mark.parametrize("key", ["light", "clutter"])
def test_a_look_follows_the_seed_and_changes_only_the_images(lockstep, key):
    episodes = {}
    for strength in (0, 1):
        actor, robot = lockstep(f"robot.{key}={strength}", "task.max_steps=8", "teleop=none")
        episodes[strength] = actor.run_episode(Replayed(np.full((8, 6), 0.5, np.float32)), "trial", 0, 5).observations
    assert np.array_equal(episodes[0]["state"], episodes[1]["state"])
    assert np.abs(episodes[0]["wrist_1"].astype(int) - episodes[1]["wrist_1"]).mean() > 1
    tables = []
    for seed in (1, 2, 1):
        robot.twin.lay_out(seed)
        tables += [robot.cameras.capture()["wrist_1"][:20] for _ in range(2)]  # above the block
    assert [np.array_equal(table, tables[0]) for table in tables] == [True, True, False, False, True, True]


def test_clutter_never_covers_the_marker(lockstep):
    robots = [lockstep("task=reach", f"robot.clutter={strength}")[1] for strength in (0, 2)]
    for seed in range(20):
        for robot in robots:
            robot.twin.lay_out(seed)
        plain, cluttered = (robot.cameras.capture()["wrist_1"].astype(int) for robot in robots)
        marker = plain[..., 1] > plain[..., 0] + 100
        assert marker.any()
        assert np.array_equal(plain[marker], cluttered[marker])


def test_only_the_twin_has_looks():
    with pytest.raises(ConfigError, match="need kind 'twin'"):
        load_config(["robot=cell", "robot.light=1"])
