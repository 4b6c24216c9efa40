"""What the residual and the steering agent learn from a base's episodes."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import SPEC, TINY, numbered_episode

from robot_rl.acting.policies.onnx_policy import OnnxPolicy
from robot_rl.core.episode import BASE_ACTIONS, PLANNED_AT, STEERING_FEATURES, STEERING_NOISE
from robot_rl.data import exported
from robot_rl.data.episodes import pack_episode
from robot_rl.data.link import transfer
from robot_rl.jobs.learners import build_learner
from robot_rl.learning.agents.dsrl import as_decisions
from robot_rl.learning.export import to_onnx
from robot_rl.learning.policy import TorchPolicy
from robot_rl.learning.settings import NetworkSettings
from robot_rl.settings.loading import load_config

STEERING = NetworkSettings(steering=(3, 2)).own_spec(SPEC)


def learned(folder, episodes, updates, *overrides):
    """The policy in torch, and exported."""
    config = load_config([*TINY, "agent.base.policy=lab:policy", "agent.target_rate=0.1", *overrides])
    learner = build_learner(config, folder)
    for payload in [*(pack_episode(episode)[1] for episode in episodes), transfer.note(demos=0)[1]()]:
        learner.receive(payload)
    for _ in range(updates):
        learner.update()
    policy = TorchPolicy(learner.weights())
    return policy, OnnxPolicy(exported.ExportHeader(spec=config.spec, version=updates, config={}), to_onnx(policy))


def steered(noise=(0.0, 0.0), **episode):
    """Ten steps, in chunks from steps 0, 4 and 8, whose features are their step."""
    starts = np.array([0, 4, 8])
    features, noises = np.repeat(starts, 3).reshape(3, 3).astype(np.float32), np.tile(np.float32(noise), (3, 1))
    return replace(
        numbered_episode(**episode), extras={PLANNED_AT: starts, STEERING_FEATURES: features, STEERING_NOISE: noises}
    )


@pytest.mark.parametrize(
    ("episode", "seen", "rewards", "ending"),
    [
        ({"ending": "success"}, [0, 4, 8, 8], [0, 0, 1], "success"),
        ({"ending": "timeout"}, [0, 4, 8], [0, 0], "timeout"),
        ({"ending": "success", "takeovers": (6, 7)}, [0, 4, 4], [0, 0], "failure"),
    ],
)
def test_a_steered_episode_has_a_step_for_each_chunk_until_an_intervention(episode, seen, rewards, ending):
    decisions = as_decisions(steered(**episode), STEERING)
    assert decisions.observations["state"][:, 0].tolist() == seen
    assert (decisions.rewards.tolist(), decisions.info.ending) == (rewards, ending)


def test_an_episode_that_the_operator_began_has_no_decision():
    assert as_decisions(steered(takeovers=(0,)), STEERING) is None


def test_steering_learns_the_noise_that_succeeds(tmp_path):
    noises = np.random.default_rng(0).uniform(-1, 1, (40, 2))
    episodes = [
        steered(noise, ending="success" if noise[0] > 0.3 else "failure", index=index)
        for index, noise in enumerate(noises)
    ]
    policy, packed = learned(tmp_path, episodes, 300, "agent=dsrl", "agent.network.steering=[3,2]")
    seen = {"state": np.full(3, 8, np.float32)}
    assert policy.act(seen)[0] > 0.3
    assert packed.act(seen) == pytest.approx(policy.act(seen), abs=1e-5)


@pytest.mark.parametrize(("reach", "lowest", "highest"), [(2, -1, -0.2), (0.25, 0.249, 0.251)])
def test_the_residual_learns_to_overrule_its_base_as_far_as_it_may(tmp_path, reach, lowest, highest):
    episode = numbered_episode(ending="success", takeovers=range(10))
    proposed = np.full((11, 6), 0.5, np.float32)
    episode = replace(episode, actions=-proposed[1:], extras={BASE_ACTIONS: proposed})
    policy, packed = learned(tmp_path, [episode], 300, "agent=residual", f"agent.network.residual={reach}")
    seen = {name: array[3] for name, array in episode.observations.items()}
    seen["state"] = np.append(seen["state"], proposed[3])
    assert lowest < policy.act(seen).min() <= policy.act(seen).max() < highest
    assert packed.act(seen) == pytest.approx(policy.act(seen), abs=1e-4)
