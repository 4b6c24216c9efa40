import numpy as np
import pytest

from robot_rl.core.errors import ConfigError
from robot_rl.core.pose import Pose, norm
from robot_rl.core.scene import Move, Scene
from robot_rl.core.seeds import start_seed
from robot_rl.core.spec import Gains
from robot_rl.settings.loading import load_config
from robot_rl.twin.realism import Feed
from robot_rl.twin.scenes import find_scene
from robot_rl.twin.settings import SWITCHES, TwinSettings
from robot_rl.twin.simulation import Twin

START = Pose.of([0.5, 0, 0.084], (1, 0, 0, 0))
ASIDE = START.moved(np.array([0, 0.05, 0, 0, 0, 0]))


class Puck(Scene):
    """A loose puck beside the hand. The fixture gives it its model."""

    tool = "hand"

    def place(self, rng, tools):
        return {}

    def succeeded(self, truth):
        return False

    def expert(self, truth, tool, arm):
        return Move()

    def distance(self, truth):
        return 0.0


@pytest.fixture
def puck(tmp_path):
    scene = Puck()
    scene.model = tmp_path / "puck.xml"
    scene.model.write_text(
        '<mujoco><worldbody><body name="object" pos="0.3 -0.2 0.005"><freejoint name="object"/>'
        '<geom type="box" size="0.02 0.02 0.005" contype="1" mass="0.1"/></body></worldbody></mujoco>'
    )
    return scene


def make_twin(scene=None, **switches):
    return Twin(scene or find_scene("peg_insert"), Gains(), [START], TwinSettings(**switches))


def follow(twin, target, ticks):
    """The true and the reported state after each tick."""
    arm, states = twin.arms[0], []
    for _ in range(ticks):
        arm.set_target(target)
        twin.tick()
        states.append((arm.true_state, arm.state))
    return zip(*states, strict=True)


def test_sensor_delay_makes_state_and_frames_late_but_not_the_truth(lockstep):
    records = []
    for delay in (0, 0.06):
        _, robot = lockstep(f"robot.sensor_delay={delay}", "camera.names=[wrist_1]")
        twin, arm, rows = robot.twin, robot.twin.arms[0], []
        for _ in range(12):
            follow(twin, ASIDE, 1)
            frame = robot.cameras.capture()["wrist_1"].astype(int)
            rows.append((twin.truth().tool.position, arm.state.pose.position, arm.joints()[0], frame))
        records.append([np.array(column) for column in zip(*rows, strict=True)])
    (truth, pose, joints, frames), (same_truth, late_pose, late_joints, late_frames) = records
    assert np.array_equal(truth, same_truth)
    assert np.array_equal(pose[:-3], late_pose[3:])
    assert np.array_equal(joints[:-3], late_joints[3:])
    assert np.abs(frames - late_frames[-1]).mean(axis=(1, 2, 3)).argmin() == len(frames) - 1 - 3
    for each in range(2):  # a new start shows at once
        twin.lay_out(each)
        assert np.array_equal(twin.seen().body("object").xpos, twin.truth().bodies["object"].position)


def test_action_delay_makes_targets_wrenches_and_the_gripper_late(puck):
    paths = []
    for delay in (0, 0.04):
        twin = make_twin(puck, action_delay=delay)
        twin.arms[0].set_gripper(0)
        twin.arms[0].set_wrench(np.array([6.0, 0, 0, 0, 0, 0]))
        paths.append(np.array([[*state.pose.position, state.opening] for state in next(follow(twin, ASIDE, 8))]))
    assert (np.abs(paths[0][-1] - paths[0][0])[[0, 1, 3]] > 1e-3).all()
    assert paths[1][2:] == pytest.approx(paths[0][:-2], abs=2e-5)


def test_a_reflex_drops_the_targets_that_are_still_on_their_way():
    twin = make_twin(action_delay=0.2, reflex_force=5)
    follow(twin, ASIDE, 5)
    twin.data.xfrc_applied[twin.arms[0].tool, 2] = 6
    twin.tick()
    twin.data.xfrc_applied[:] = 0
    assert "reflex" in twin.arms[0].fault
    for _ in range(20):
        twin.tick()
    assert abs(twin.truth().tool.position[1]) < 1e-3


def test_noise_has_its_stated_size_follows_the_seed_and_spares_the_truth():
    twin, errors = make_twin(noise=1), []
    for seed in (1, 2, 1):
        twin.lay_out(seed)
        pairs = zip(*follow(twin, START, 100), strict=True)
        errors.append([[*a.pose.offset_to(b.pose), *(b.twist - a.twist), *(b.wrench - a.wrench)] for a, b in pairs])
    sizes = np.repeat([1e-4, 5e-4, 2e-3, 1e-2, 0.3, 0.02], 3)
    assert np.std(errors[0], axis=0) == pytest.approx(sizes, rel=0.3)
    assert np.allclose(errors[0], errors[2])
    assert norm((np.mean(errors[0], axis=0) - np.mean(errors[1], axis=0))[12:15]) > 0.3  # each start's own bias
    assert norm(START.offset_to(twin.truth().tool)) < 1e-5


def test_frames_are_noisy_and_one_in_twenty_repeats(lockstep):
    _, robot = lockstep("robot.noise=1", "camera.names=[wrist_1]")
    frames = []
    for seed in (1, 2, 1):
        robot.twin.lay_out(seed)
        frames += [robot.cameras.capture()["wrist_1"].astype(int) for _ in range(2)]
    assert np.std(frames[0] - frames[1]) / 2**0.5 == pytest.approx(2, abs=0.2)
    assert np.array_equal(frames[0], frames[4])
    feed = Feed(TwinSettings(dropped_frames=1), seed=0)
    shown = np.array([feed.deliver("wrist_1", np.array(index)) for index in range(2000)])
    dropped = np.flatnonzero(shown != np.arange(2000))
    assert 70 < len(dropped) < 130
    assert np.array_equal(shown[dropped], shown[dropped - 1])


def test_a_disturbance_pushes_the_tool_now_and_then():
    states, _ = follow(make_twin(disturbance=1), START, 600)
    forces = np.array([norm(state.wrench[:3]) for state in states])
    assert 0.02 < (forces > 0.01).mean() < 0.25
    assert 1 <= forces[forces > 0.01].min() <= forces.max() <= 4
    assert 1e-4 < max(norm(state.pose.position - START.position) for state in states) < 0.003


def test_friction_changes_how_far_a_puck_slides_and_the_arm_gets(puck):
    slides, steps = [], []
    for seed in (*range(8), 0):
        twin = make_twin(puck, friction=1)
        twin.lay_out(seed)
        twin.data.joint("object").qvel[0] = 0.5
        follow(twin, ASIDE, 15)
        slides.append(twin.truth().bodies["object"].position[0] - 0.3)
        steps.append(twin.truth().tool.position[1])
    assert slides[0] == slides[-1]
    assert 1.15 < max(slides) / min(slides) < 1.3**2
    assert max(steps) / min(steps) > 1.02


def test_mass_changes_loose_things_and_loads_the_tool(puck):
    twin, masses, loads = make_twin(puck, mass=1), [], []
    for seed in range(8):
        twin.lay_out(seed)
        twin.data.xfrc_applied[twin.model.body("object").id, 2] = 2
        follow(twin, START, 1)
        masses.append(2 / (twin.data.joint("object").qacc[2] + 9.81))
        loads.append(twin.arms[0].state.wrench[2] / 9.81)
    assert 0.1 / 1.2 < min(masses) < 0.095 < 0.105 < max(masses) < 0.1 * 1.2
    assert -0.69 / 6 < min(loads) < -0.03 < 0.03 < max(loads) < 0.69 / 5
    assert twin.model.stat.extent == 1


def test_the_operator_demonstrates_on_the_rough_twin(lockstep):
    actor, robot = lockstep("robot=twin_rough", "camera=none", demonstrate=True)
    assert set(SWITCHES) - set(robot.twin.settings.switches_on) == {
        "clutter",
        "response",
        "latency",
        "mounts",
        "textures",
    }
    demos = [actor.run_episode(None, "demo", index, start_seed("demo", 7, index)) for index in range(4)]
    assert all(demo.info.ending in ("success", "timeout") for demo in demos)
    assert sum(demo.info.success for demo in demos) >= 3


def test_a_profile_sets_the_switches_of_a_stored_run_and_keeps_its_arm():
    plain = load_config(["robot.arm=ur5e", "teleop=none"])
    rough = load_config(["robot=twin_rough"], plain.model_dump(mode="json"))
    assert (rough.robot.arm, rough.robot.sensor_delay + rough.robot.action_delay) == ("ur5e", 0.1)
    assert not load_config([], rough.model_dump(mode="json")).differences(rough)
    assert not load_config(["robot=twin"], rough.model_dump(mode="json")).differences(plain)
    assert not load_config(["robot=cell"], rough.model_dump(mode="json")).robot.switches_on


def test_switches_are_for_the_twin_and_delays_are_whole_ticks():
    with pytest.raises(ConfigError, match=r"robot\.action_delay need kind 'twin'"):
        load_config(["robot=cell", "robot.action_delay=0.04"])
    with pytest.raises(ConfigError, match=r"robot\.sensor_delay=0\.05 .* multiple of 0\.02 s"):
        load_config(["robot.sensor_delay=0.05"])


def test_the_mismatched_twin_is_the_same_at_every_start_and_the_random_one_is_not(lockstep):
    def starts(name):
        robot, seen = lockstep(f"robot={name}", "robot.noise=0")[1], []
        for seed in (1, 2):
            robot.twin.lay_out(seed)
            model = robot.twin.model
            values = (robot.twin.arms[0].response, model.cam_pos, model.geom_rgba, model.dof_frictionloss)
            seen.append([np.array(value) for value in (*values, model.geom_friction, model.body_mass)])
        return seen

    (plain, _), mismatched, random = map(starts, ("twin", "twin_mismatched", "twin_random"))
    assert not any(map(np.array_equal, plain, mismatched[0]))
    assert all(map(np.array_equal, *mismatched))
    assert not any(map(np.array_equal, *random))
