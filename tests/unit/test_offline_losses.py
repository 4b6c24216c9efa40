"""What the offline agents' losses and replay's weights make of data whose answer is known."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from helpers import numbered_episode
from learners import learn, make_learner

from robot_rl.data.replay.pool import Part, Pool
from robot_rl.learning.agents.offline import expectile_loss
from robot_rl.learning.policy import TorchPolicy

QUICK = ["agent.n_step=1", "agent.batch_size=64", "agent.learning_rate=0.003", "agent.target_rate=0.1"]


def bandit(index, action, success, moved=0.0, old=True):
    """One step from the same observation."""
    episode = numbered_episode(steps=1, ending="success" if success else "failure", index=index)
    episode.observations["state"][1, 0] = moved
    info = episode.info.model_copy(update={"old": old})
    return replace(episode, info=info, actions=np.full((1, 6), action, np.float32))


def shares(parts, temperature, old_share=0.5):
    rows = Pool(parts, temperature, old_share).draw(20_000, np.random.default_rng(0))
    return [np.isin(rows, part.rows).mean() for part in parts]


def test_episodes_are_drawn_by_their_return_and_old_ones_by_their_share():
    good, bad = Part(np.arange(10), 0.9, True), Part(np.arange(10, 40), 0.1, True)
    assert shares([good, bad], 0) == pytest.approx([0.25, 0.75], abs=0.01)
    assert shares([good, bad], 0.5)[0] == pytest.approx(1 / (1 + 3 * np.exp(-2)), abs=0.01)
    assert shares([good, replace(bad, value=0.9)], 0.5)[0] == pytest.approx(0.25, abs=0.01)
    assert shares([good, bad, Part(np.arange(40, 42), 0.0, False)], 0.5, 0.3)[2] == pytest.approx(0.7, abs=0.01)


def test_the_expectile_weighs_an_estimate_that_is_too_low_the_most():
    assert float(expectile_loss(torch.tensor([2.0, -1.0]), 0.7)) == pytest.approx((0.7 * 4 + 0.3) / 2)


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [(["agent=iql"], 0.5), (["agent=cal_ql"], 0.5), (["agent=iql", "agent.offline.sharpness=0"], -0.25)],
)
def test_offline_rl_finds_the_rare_good_action_where_cloning_takes_the_mean(tmp_path, overrides, expected):
    data = [bandit(index, 0.5 if index == 0 else -0.5, success=index == 0) for index in range(4)]
    learner = make_learner(tmp_path, *data, overrides=[*QUICK, "agent.return_temperature=0", *overrides])
    learn(learner, 400)
    seen = {name: array[0] for name, array in data[0].observations.items()}
    assert TorchPolicy(learner.weights()).act(seen).mean() == pytest.approx(expected, abs=0.3)


@pytest.mark.parametrize(("twins_move", "trusted"), [(0.01, True), (-0.01, False)])
def test_h2o_trusts_the_twin_only_where_it_moves_like_the_cell(tmp_path, twins_move, trusted):
    data = [bandit(0, 0.5, True, twins_move), bandit(1, 0.5, True, 0.01, old=False)]
    learner = make_learner(tmp_path, *data, overrides=["agent=h2o", *QUICK])
    learn(learner, 200)
    assert learner.status()["metrics"]["twin_trust"] == pytest.approx(float(trusted), abs=0.25)
