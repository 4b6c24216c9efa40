"""The environment and the actor's loop, on the lockstep twin."""

import logging

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import robot_rl
from robot_rl.acting.rewards.sources import SensorReward
from robot_rl.core.errors import RobotError, RobotRLError
from robot_rl.core.state import Reading

QUIET = ("task=reach", "teleop=none", "camera.size=16", "task.max_steps=30", "agent.nudge=0")
SIDEWAYS = np.array([0.2, 0, 0, 0, 0, 0], np.float32)


class Scripted:
    """Moves sideways, and does something else on the given steps."""

    version = 3

    def __init__(self, **events):
        self.step, self._events = 0, events

    def act(self, observation):
        self._events.get(f"on_{self.step}", lambda: None)()
        self.step += 1
        return SIDEWAYS


def run(actor, policy=None, seed=1):
    return actor.run_episode(policy or Scripted(), "training", 0, seed)


@pytest.fixture
def env():
    with robot_rl.make_env(*QUIET, "transport=local") as env:
        yield env


def test_the_environment_passes_the_gymnasium_checker(env):
    assert isinstance(env, robot_rl.RobotEnv)
    check_env(env)


def test_a_time_out_truncates_and_poses_are_relative_in_tool_axes(env):
    observation, _ = env.reset(seed=0)
    assert observation["state"][:6] == pytest.approx(np.zeros(6))
    steps = [env.step(np.array([0, 0.3, 0, 0, 0, 0], np.float32)) for _ in range(30)]
    assert [step[1:4] for step in steps] == [(0.0, False, False)] * 29 + [(0.0, False, True)]
    assert steps[-1][0]["state"][1] > 0.02
    assert steps[-1][4]["pose"][1] < -0.02  # the tool points down, so its y is the base's -y


def test_seeds_fix_the_start(env):
    goals = []
    for seed in (0, 0, 1):
        env.reset(seed=seed)
        goals.append(env.robot.twin.truth().bodies["object"].as_list())
    assert goals[0] == goals[1] != goals[2]


@pytest.mark.parametrize("action", [[np.nan] * 6, [0] * 5])
def test_a_bad_action_is_refused(env, action):
    env.reset(seed=0)
    with pytest.raises(ValueError, match="6 finite numbers"):
        env.step(np.array(action))


def test_excerpts_are_the_episodes_own_steps_however_late_they_are_made(lockstep):
    actor, _ = lockstep(*QUIET, "task.max_steps=45")
    offered = []
    actor.on_excerpt = offered.append
    episode = run(actor)
    assert len(offered) == 2
    for start, excerpt in zip((0, 20), (make() for make in offered), strict=True):
        assert (excerpt.info.steps, excerpt.info.terminal, excerpt.info.policy_version) == (20, False, 3)
        assert episode.info.robot_seconds - excerpt.info.robot_seconds == pytest.approx((25 - start) / 10, abs=0.02)
        assert np.array_equal(excerpt.timestamps, episode.timestamps[start : start + 21])
        for name, values in excerpt.observations.items():
            assert np.array_equal(values, episode.observations[name][start : start + 21])


def test_exactly_the_steps_taken_over_are_flagged_and_store_the_operators_action(lockstep):
    actor, robot = lockstep(*QUIET)

    def stick(*axes):
        return lambda: robot.arms[0].teleop.report("person", axes, robot.clock.stamp())

    pushes = {f"on_{step}": stick(0, 0, 0.4, 0, 0, 0) for step in range(10, 20)}
    episode = run(actor, Scripted(**pushes, on_20=stick(0, 0, 0, 0, 0, 0)))
    assert np.flatnonzero(episode.takeovers).tolist() == list(range(10, 20))
    assert episode.actions[10] == pytest.approx([0, 0, -0.4, 0, 0, 0], abs=0.02)
    assert episode.actions[10:20, 2] == pytest.approx(-0.425, abs=0.03)  # a light push grows while the tool lags
    assert (episode.actions[~episode.takeovers] == SIDEWAYS).all()
    assert episode.info.operators == ["person"]
    assert episode.info.human_seconds == pytest.approx(1.0)


@pytest.mark.parametrize(("verdict", "reward"), [("success", 1), ("failure", 0)])
def test_the_operators_verdict_ends_the_episode(lockstep, verdict, reward):
    actor, _ = lockstep(*QUIET)
    episode = run(actor, Scripted(on_4=lambda: actor.requests.request(verdict)))
    assert (episode.info.ending, episode.info.terminal) == (verdict, True)
    assert episode.rewards.tolist() == [0, 0, 0, 0, reward]
    with pytest.raises(RobotError, match="no episode"):
        actor.requests.request(verdict)


def test_a_discard_in_mid_episode_leaves_nothing(lockstep):
    actor, _ = lockstep(*QUIET)
    assert run(actor, Scripted(on_4=lambda: actor.requests.request("discard"))) is None
    assert run(actor).info.steps == 30


def test_a_one_minute_pause_truncates_and_costs_no_robot_time(lockstep):
    actor, robot = lockstep(*QUIET)
    cut = run(actor, Scripted(on_4=lambda: actor.requests.request("pause")))
    assert (cut.info.steps, cut.info.ending, cut.info.terminal) == (5, "paused", False)
    paused_at = robot.clock.steady()
    actor.on_tick = lambda: robot.clock.steady() > paused_at + 60 and actor.requests.request("resume")
    after = run(actor)
    assert after.timestamps[0] > paused_at + 60
    assert np.diff(after.timestamps) == pytest.approx(0.1)
    assert after.seconds < after.info.robot_seconds - cut.info.robot_seconds < after.seconds + 2


def test_a_requested_stop_waits_for_the_operators_confirmation(lockstep):
    actor, robot = lockstep(*QUIET, "robot.patience=1")
    stopped = run(actor, Scripted(on_4=lambda: robot.arms[0].controller.stop("test", "request")))
    assert (stopped.info.ending, stopped.info.steps) == ("interrupted", 4)
    with pytest.raises(RobotRLError, match="operator/confirm"):
        run(actor)
    assert robot.arms[0].controller.mode == "stopped"
    actor.on_tick = lambda: actor.status.phase == "needs_confirm" and actor.requests.request("confirm")
    assert run(actor).info.ending == "timeout"


def test_an_unattended_twin_recovers_from_faults_but_not_for_ever(lockstep):
    actor, robot = lockstep(*QUIET)

    def faulty():
        return Scripted(on_2=lambda: robot.arms[0].controller.stop("a fault"))

    run(actor, faulty())
    assert run(actor).info.ending == "timeout"
    assert [run(actor, faulty()).info.ending for _ in range(6)] == ["interrupted"] * 6
    with pytest.raises(RobotRLError, match=r"faults in a row.*a fault"):
        run(actor)


def test_teleop_input_aborts_a_reset(lockstep):
    _, robot = lockstep(*QUIET)
    robot.arms[0].teleop.report("person", [0, 0, 1, 0, 0, 0], robot.clock.stamp())
    with pytest.raises(RobotError, match="aborted the reset"):
        robot.reset(0)


def test_an_exception_in_a_step_leaves_the_arm_holding(lockstep):
    actor, robot = lockstep(*QUIET)
    with pytest.raises(ZeroDivisionError):
        run(actor, Scripted(on_9=lambda: 1 / 0))
    where = robot.twin.arms[0].state.pose.position
    robot.idle(1.0)
    assert robot.arms[0].controller.mode == "hold"
    assert robot.twin.arms[0].state.pose.position == pytest.approx(where, abs=1e-3)


def test_slow_steps_are_reported_and_stored_with_their_real_times(lockstep, caplog):
    actor, robot = lockstep(*QUIET)
    with caplog.at_level(logging.WARNING):
        episode = run(actor, Scripted(**{f"on_{step}": lambda: robot.idle(0.06) for step in range(30)}))
    assert "6.2 Hz, not the 10.0 Hz" in caplog.text
    assert np.diff(episode.timestamps) == pytest.approx(0.16)


def test_a_success_sensor_must_read_false_before_it_counts():
    reward, readings = SensorReward(), [Reading(0, None, {}, value, 0) for value in (True, True, False, True)]
    reward.begin(readings[0])
    assert [reward.step(reading)[1] for reading in readings[1:]] == [False, False, True]
