"""Each warning fires on its fault, and none on healthy episodes of the twin."""

from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from helpers import SPEC, TINY, numbered_episode

from robot_rl.acting.status import ActorStatus
from robot_rl.core.spec import GymSpec, Spec
from robot_rl.evaluation.symptoms import Symptoms
from robot_rl.jobs.build import build_actor
from robot_rl.jobs.lockstep import LockstepRobot
from robot_rl.settings.loading import load_config

HEALTHY = {"metrics": {"q": 0.6, "critic_loss": 0.004}}


class Steady:
    version = 1

    def __init__(self, value):
        self._action = np.full(6, value, np.float32)

    def act(self, observation):
        return self._action


def run(policy, count, *overrides):
    config, status = load_config(["task=reach", "camera.size=16", *overrides]), ActorStatus()
    with closing(LockstepRobot(config, status, demonstrate=policy is None)) as robot:
        actor = build_actor(config, robot, status)
        return [actor.run_episode(policy, "training" if policy else "demo", seed, seed) for seed in range(count)]


@pytest.fixture(scope="module")
def demo():
    return run(None, 1)[0]


def changed(episode, observations=(), info=(), **arrays):
    observations = episode.observations | dict(observations)
    return replace(episode, observations=observations, info=episode.info.model_copy(update=dict(info)), **arrays)


def failed(episode):
    return changed(episode, info={"ending": "timeout"}, rewards=0 * episode.rewards)


def active(episodes, learner=None, value_range=(0, 1)):
    symptoms = Symptoms(episodes[0].info.spec, value_range)
    told = [text for episode in episodes for text in symptoms.observe(episode, learner)]
    assert len(told) == len(symptoms.active)
    return symptoms.active


def test_demos_and_an_idle_policy_that_the_operator_helps_are_healthy(demo):
    assert not active([demo] * 12 + run(Steady(0), 5, "agent.nudge=0"), HEALTHY)


def test_no_reward_is_told_once_and_again_only_after_it_has_cleared(demo):
    symptoms, episodes = Symptoms(SPEC, (0, 1)), [failed(demo)] * 12 + [demo] * 5 + [failed(demo)] * 10
    told = {index: texts for index, episode in enumerate(episodes) if (texts := symptoms.observe(episode, None))}
    assert list(told) == [9, 26]
    assert "Take over and finish the task" in told[9][0]


def test_a_reward_at_the_first_step():
    assert "task.reset.position" in active([changed(numbered_episode(99, 1, "success", "demo"))])["instant_reward"]


def test_a_dark_camera(demo):
    noise = np.random.default_rng(0).integers(0, 12, demo.observations["wrist_2"].shape, np.uint8)
    assert list(active([changed(demo, {"wrist_2": noise})])) == ["dark_camera/wrist_2"]


def test_a_camera_is_frozen_only_if_it_repeats_for_long_while_the_arm_moves(demo):
    frames, steps = demo.observations["wrist_1"], np.arange(demo.info.steps + 1)
    frozen = {"wrist_1": frames[steps.clip(max=2)]}
    assert list(active([changed(demo, frozen)])) == ["frozen_camera/wrist_1"]
    assert not active([changed(demo, {"wrist_1": frames[steps // 4 * 4]})])
    assert not active([changed(demo, frozen | {"state": 0 * demo.observations["state"]})])


def test_actions_at_their_limits_count_unless_the_policy_succeeds():
    episodes = run(Steady(-1), 5, "camera=none", "teleop=none", "task.max_steps=20")
    assert "agent.learning_rate" in active(episodes)["saturated_actions"]
    assert not active([changed(episode, info={"ending": "success"}) for episode in episodes])


def test_an_operator_who_never_lets_go(demo):
    held = changed(demo, info={"purpose": "training"}, takeovers=np.ones_like(demo.takeovers))
    assert "teleop.dead_zone" in active([held] * 5)["constant_takeover"]


@pytest.mark.parametrize(
    ("q", "loss", "value_range"), [(np.nan, 0, (0, 1)), (3, 0.1, (0, 1)), (0.5, 4, (0, 1)), (500, 1, None)]
)
def test_a_diverging_critic(demo, q, loss, value_range):
    learner = {"metrics": {"q": q, "critic_loss": loss}}
    assert not active([demo] * 2, learner, value_range)
    assert "agent.learning_rate" in active([demo] * 3, learner, value_range)["diverging_critic"]


def test_values_at_the_top_of_their_range_need_rewards_to_back_them(demo):
    learner = {"metrics": {"q": 0.92, "critic_loss": 0.001}}
    assert not active([demo] * 12, learner)
    assert "diverging_critic" in active([failed(demo)] * 12, learner)


def test_an_outside_environment_with_dense_rewards(demo):
    outside = GymSpec(id="Outside-v0", state_size=SPEC.state_size, action_size=6)
    info = {"spec": Spec(rate_hz=10, arms={}, cameras=SPEC.cameras, outside=outside), "total_reward": 100.0}
    episode = changed(demo, info=info, rewards=np.full_like(demo.rewards, 5))
    assert not active([episode] * 12, {"metrics": {"q": 160, "critic_loss": 30}}, None)
    still = {"wrist_1": demo.observations["wrist_1"][np.zeros(demo.info.steps + 1, int)]}
    assert list(active([changed(episode, still)], {"metrics": {}}, None)) == ["frozen_camera/wrist_1"]


def test_training_puts_a_warning_in_its_log(cli):
    cli("train", *TINY, "transport=local", "robot.blank_cameras=true", "stop.robot_minutes=0.4")
    assert "dark" in cli.log
