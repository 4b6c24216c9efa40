"""Reset steps, regrasping, prompts and stuck arms, against the twin's contacts."""

import numpy as np
import pytest
from test_limits import drive

from robot_rl.control.reset import CALLED_OFF
from robot_rl.control.reset_grip import Grip
from robot_rl.core.errors import ConfigError, RobotError, RobotRLError
from robot_rl.core.pose import Pose, norm
from robot_rl.core.state import ArmState, Command, Stick
from robot_rl.jobs.build import build_actor, build_reset
from robot_rl.jobs.trials import run_trials
from robot_rl.settings.loading import load_config

BARE = ("camera=none", "teleop=none")
SCENE = """
from pathlib import Path
from robot_rl import Move, Pose, Scene

class Bench(Scene):
    model, tool = Path(__file__).with_name("bench.xml"), "hand"
    def place(self, rng, tools): return {"object": Pose.of([0.5, 0, 0.012])}
    def succeeded(self, truth): return False
    def expert(self, truth, tool, arm): return Move()
    def distance(self, truth): return 0.0
"""
MJCF = """
<mujoco><option cone="elliptic" impratio="10"/><worldbody>
  <body name="object" pos="0.5 0 0.012">
    <freejoint/><geom type="box" size=".012 .012 .012" contype="1" mass=".05"/>
  </body>
  <geom name="post" type="box" size=".008 .008 .02" pos="0.54 0 0.02"/>
</worldbody></mujoco>
"""
TAKE = "{gripper:open},{move:[0.5,0,0.012]},{gripper:grasp}"


class Pushes:
    version = 1

    def __init__(self, down=1.0):
        self._action = np.array([0, 0, down, 0, 0, 0], np.float32)

    def act(self, observation):
        return self._action


@pytest.fixture
def bench(lockstep, tmp_path):
    """A hand over a loose cube and a fixed post."""
    (tmp_path / "bench.py").write_text(SCENE)
    (tmp_path / "bench.xml").write_text(MJCF)
    task = (f"task.scene={tmp_path}/bench.py:Bench", "task.reset.scene=false", "task.reset.position=[0.5,0,0.06]")
    return lambda *overrides: lockstep(*BARE, *task, *overrides)[1]


def watch(robot, monkeypatch):
    """The arm's states from now on."""
    states, arm = [], robot.twin.arms[0]
    set_gains = arm.set_gains
    monkeypatch.setattr(arm, "set_gains", lambda gains: (states.append(arm.state), set_gains(gains)))
    return states


def peg_beside_the_fixture(robot, position, offset):
    """Takes the peg to `position`, and then puts the fixture's hole `offset` along x from it."""
    data = robot.twin.data
    data.mocap_pos[0] = [0.5, 0.3, 0.04]
    x, y, _ = drive(robot, position, 1.2)[-1].pose.position
    data.mocap_pos[0], data.mocap_quat[0] = [x + offset, y, 0.04], [1, 0, 0, 0]


def grip_the_post(robot):
    drive(robot, [0.54, 0, 0.06], 0.7)
    drive(robot, [0.54, 0, 0.02], 0.7)
    robot.command(Command(robot.twin.arms[0].state.pose, 0.0))
    robot.idle(0.7)
    return robot


def peak(states):
    return max(norm(state.wrench[:3]) for state in states)


def test_a_retreat_follows_the_tools_own_axis(lockstep, monkeypatch):
    steps = "task.reset.steps=[{move:[0.48,0,0.03],orientation:[0.98,0,0.199,0]},{retreat:0.04},{move:[0.5,0,0.03]}]"
    _, robot = lockstep(*BARE, "task=reach", "task.workspace.max_rotation=[0.5,0.5,0.5]", steps)
    states = watch(robot, monkeypatch)
    robot.reset(0)
    back = -Pose.of([0, 0, 0], [0.98, 0, 0.199, 0]).rotation[:, 2]
    assert abs(back[0]) > 0.35
    assert min(norm(state.pose.position - [0.48, 0, 0.03] - 0.04 * back) for state in states) < 0.005


def test_a_retreat_ends_at_the_edge_of_the_workspace(lockstep, monkeypatch):
    _, robot = lockstep(*BARE, "task=reach", "task.reset.steps=[{retreat:0.2}]")
    states = watch(robot, monkeypatch)
    robot.reset(0)
    assert 0.07 < max(state.pose.position[2] for state in states) < 0.08


def test_a_retreat_stops_at_its_force_limit_unless_the_hand_lets_go_first(bench, monkeypatch):
    stiff = ("task.gripper=true", "task.reset.gains.clip=0.05", "task.reset.max_force=15")
    robot = grip_the_post(bench(*stiff, "task.reset.steps=[{retreat:0.03}]"))
    states = watch(robot, monkeypatch)
    with pytest.raises(RobotError, match=r"step 1 of reset.steps: a force of 1\d N .* -1.0\] .*max_force"):
        robot.reset(0)
    robot.idle(0.5)
    assert 15 < peak(states) < 23

    robot = grip_the_post(bench(*stiff, "task.reset.steps=[{gripper:open},{retreat:0.03}]"))
    states = watch(robot, monkeypatch)
    robot.reset(0)
    assert next(state for state in states if state.pose.position[2] > 0.025).opening > 0.99


def test_a_waypoint_that_is_not_reached_names_itself(lockstep):
    wall = "task.workspace.keep_out=[{low:[0.52,-0.05,0],high:[0.53,0.05,0.1]}]"
    waypoints = "task.reset.waypoints=[[0.5,0,0.05],[0.545,0,0.05]]"
    _, robot = lockstep(*BARE, "task=reach", wall, waypoints, "task.reset.timeout=1.5")
    with pytest.raises(RobotError, match=r"2\d mm from waypoint 2, \[0.545, 0.0, 0.05\]"):
        robot.reset(0)


@pytest.mark.parametrize("wiggles", [0, 4])
def test_wiggles_free_a_tool_that_has_caught_on_an_edge(lockstep, wiggles):
    _, robot = lockstep(*BARE, f"task.reset.wiggles={wiggles}", "task.reset.waypoints=[[0.5,0,0.037]]")
    peg_beside_the_fixture(robot, [0.47, 0, 0.034], 0.045)
    if wiggles:
        robot.reset(0)
    else:
        with pytest.raises(RobotError, match="stuck"):
            robot.reset(0)


def test_a_tool_that_stays_stuck_fails_with_the_force_and_its_direction(lockstep, monkeypatch):
    _, robot = lockstep(*BARE, "task.reset.waypoints=[[0.5,0.04,0.02]]")
    peg_beside_the_fixture(robot, [0.5, 0, 0.014], 0.0)
    states = watch(robot, monkeypatch)
    with pytest.raises(RobotError, match=r"from waypoint 1.*after 4 wiggles a force of \d+ N .* \[-?0.\d, -(1.0|0.9)"):
        robot.reset(0)
    assert peak(states[25:]) < 20  # after the first impact


def test_a_regrasp_puts_the_part_down_and_takes_it_again(bench, monkeypatch):
    robot = bench(f"task.reset.regrasp.steps=[{{move:[0.5,0,0.014]}},{TAKE}]")
    robot.reset(0)
    states = watch(robot, monkeypatch)
    robot.reset(1)
    assert states[0].opening == pytest.approx(0.48, abs=0.03) == states[-1].opening
    assert max(state.opening for state in states) > 0.99
    assert robot.twin.truth().bodies["object"].position[2] > 0.05


def test_a_grasp_of_nothing_says_so(bench):
    robot = bench("task.reset.regrasp.steps=[{move:[0.47,0,0.03]},{gripper:grasp}]")
    with pytest.raises(RobotError, match=r"closed on nothing at step 2 of reset\.regrasp\.steps"):
        robot.reset(0)


@pytest.mark.parametrize(
    ("every", "opening", "due"), [(3, 0.5, [0, 3]), ("null", 0.5, []), ("null", 0, range(5)), (3, 1, range(5))]
)
def test_a_regrasp_is_due_every_so_often_and_whenever_the_hand_is_empty(bench, every, opening, due):
    robot = bench(f"task.reset.regrasp={{steps:[{TAKE}],every:{every}}}")
    config = robot.arms[0].config
    motions = [build_reset(config, 0, robot.clock, count) for count in range(5)]
    for motion in motions:
        motion.step(ArmState(config.task.start, np.zeros(6), np.zeros(6), opening), 0.0, Stick())
    assert [count for count, motion in enumerate(motions) if motion.opening is not None] == list(due)


def test_fingers_that_start_late_are_waited_for_but_not_for_ever():
    def fingers(opening):
        return ArmState(Pose.of([0, 0, 0]), np.zeros(6), np.zeros(6), opening)

    grip = Grip("here", "grasp", 0.02, fingers(1.0), 0.0)
    reports = [(1.0, 0.9), (0.7, 1.0), (0.4, 1.2), (0.4, 1.5), (0.4, 1.8)]
    assert [grip.done(fingers(opening), now) for opening, now in reports] == [False] * 4 + [True]
    with pytest.raises(RobotError, match="did not open"):
        Grip("here", "open", 0.02, fingers(0.4), 0.0).done(fingers(0.4), 5.1)


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("steps=[{retreat:0.01},{move:[0.9,0,0.05]}]", "step 2 of reset.steps must lie inside"),
        ("regrasp.steps=[{move:[0.5,0,0.5]},{gripper:grasp}]", "step 1 of reset.regrasp.steps must lie inside"),
        ("steps=[{move:[0.5,0,0.05],orientation:[0,1,0,0]}]", "max_rotation"),
        ("steps=[{retreat:0.01,gripper:open}]", "exactly one"),
        ("regrasp.steps=[{gripper:grasp},{gripper:open}]", "last use of the gripper"),
        ("prompt='a\x1b[2J'", "plain text"),
    ],
)
def test_a_bad_reset_is_refused_at_load(override, message):
    with pytest.raises(ConfigError, match=message):
        load_config([f"task.reset.{override}"])


def test_a_prompt_waits_for_a_person_off_the_clock_but_not_on_the_twin(lockstep):
    text = "Put <b>100%s</b> of the {plug} back"
    actor, robot = lockstep(*BARE, "task=reach", "task.max_steps=2", f"task.reset.prompt='{text}'", "robot.patience=4")
    assert actor.run_episode(Pushes(), "training", 0, 0)

    config, status = robot.arms[0].config, actor.status
    actor = build_actor(
        config.model_copy(update={"robot": config.robot.model_copy(update={"attended": True})}), robot, status
    )
    actor.requests.request("start")
    due = robot.clock.steady() + 3

    def confirm_late():
        if actor.status.phase == "needs_confirm" and robot.clock.steady() > due:
            assert actor.status.message.endswith(text)
            assert norm(robot.twin.arms[0].state.pose.position - config.task.start.position) < 0.011
            actor.requests.request("confirm")

    actor.on_tick = confirm_late
    episode = actor.run_episode(Pushes(), "training", 0, 0)
    assert episode.timestamps[0] > due
    assert episode.seconds < episode.info.robot_seconds < 1.5
    actor.on_tick = lambda: None
    with pytest.raises(RobotRLError, match=r"robot\.patience.*plug"):
        actor.run_episode(Pushes(), "training", 1, 1)


def test_a_pause_that_is_over_before_the_resets_reply_needs_no_confirmation(lockstep, monkeypatch):
    actor, robot = lockstep(*BARE, "task=reach", "task.max_steps=2", "robot.patience=0.1")
    actor.attended = actor.requests.started = True

    def called_off(seed):
        raise RobotError(CALLED_OFF)

    with monkeypatch.context() as patch:
        patch.setattr(robot, "reset", called_off)
        assert actor.run_episode(Pushes(), "training", 0, 0) is None
    assert actor.run_episode(Pushes(), "training", 0, 0)


ON_THE_TABLE = (*BARE, "task=reach", "task.workspace.low=[0.45,-0.05,-0.05]", "task.reset.position=[0.5,0,0.02]")
PRESSING = (*ON_THE_TABLE, "agent.nudge=0", "task.max_steps=40")
TOUCHY = "task.stuck={force:5,seconds:1}"


def test_a_policy_that_presses_in_vain_is_cut_short_and_its_trial_counts(lockstep, caplog):
    actor, _ = lockstep(*PRESSING, TOUCHY)
    episodes = []
    actor.on_episode = lambda policy, episode: episodes.append(episode.info)
    (score,) = run_trials(actor, [Pushes()], 2, 0)
    assert (score["episodes"], score["successes"], len(episodes)) == (2, 0, 2)
    assert all(10 < info.steps < 20 and not info.terminal for info in episodes)
    assert "without moving (task.stuck)" in caplog.text


@pytest.mark.parametrize("setting", ["seed=0", "task.stuck=null"], ids=["the default spring", "switched off"])
def test_other_presses_run_to_the_end(lockstep, setting):
    actor, _ = lockstep(*PRESSING, setting)
    assert actor.run_episode(Pushes(), "training", 0, 0).info.steps == 40


def test_an_operator_may_press_for_as_long_as_they_like(lockstep):
    actor, robot = lockstep(*PRESSING, TOUCHY)
    actor.on_tick = lambda: robot.arms[0].teleop.report("person", [0, 0, -1, 0, 0, 0], robot.clock.stamp())
    episode = actor.run_episode(Pushes(), "training", 0, 0)
    assert (episode.info.steps, episode.info.peak_force > 5) == (40, True)
