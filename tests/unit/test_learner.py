from dataclasses import replace

import numpy as np
import pytest
import torch
from helpers import numbered_episode
from learners import demo, learn, make_learner, observation
from torch.distributions import Normal, TanhTransform, TransformedDistribution

from robot_rl.core.errors import DataError, RobotRLError
from robot_rl.data.episodes import pack_episode
from robot_rl.data.link.transfer import EXCERPT, note
from robot_rl.data.weights import Weights
from robot_rl.learning.learner import Learner
from robot_rl.learning.networks.actors import Actor
from robot_rl.learning.policy import TorchPolicy


def test_log_probabilities_agree_with_torch_distributions():
    actor, features = Actor(4, 8, 6), torch.randn(50, 4, generator=torch.Generator().manual_seed(0))
    action, log_probability = actor.sample(features, torch.randn(50, 6, generator=torch.Generator().manual_seed(1)))
    mean, log_std = actor(features)
    truth = TransformedDistribution(Normal(mean, log_std.exp()), TanhTransform()).log_prob(action).sum(-1)
    torch.testing.assert_close(log_probability, truth, atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("agent", ["sac", "serl", "hil_serl agent.network.bins=31"])
def test_the_agent_finds_the_action_that_pays(tmp_path, agent):
    episodes = []
    for index, value in enumerate(np.linspace(-1, 1, 30)):
        episodes.append(numbered_episode(steps=1, ending="success" if value > 0.3 else "failure", index=index))
        episodes[-1].actions[:] = np.random.default_rng(index).uniform(-1, 1, 6)
        episodes[-1].actions[0, 2] = value
    learner = make_learner(tmp_path, *episodes, overrides=[*f"agent={agent}".split(), "agent.learning_rate=5e-3"])
    learn(learner, 300)
    assert TorchPolicy(learner.weights()).act(observation(episodes[0], 0))[2] > 0.4


def test_updates_follow_robot_time_and_a_backlog_is_reported(tmp_path):
    learner = make_learner(tmp_path, demo(), overrides=["agent.updates_per_step=2"])
    assert (learner.pending_updates, learner.ready) == (5, False)
    learn(learner, 5)
    assert (learner.pending_updates, learner.ready) == (0, True)
    learner.receive(pack_episode(numbered_episode(robot_seconds=3))[1])
    assert (learner.pending_updates, learner.status()["behind"]) == (60, False)
    learner.receive(pack_episode(numbered_episode(20, robot_seconds=40))[1])
    assert learner.status()["behind"]


def test_a_quick_machine_may_exceed_the_utd_ratio_up_to_a_limit(tmp_path):
    options = ["agent.updates_per_step=1", "agent.max_updates_per_step=3"]
    learner = make_learner(tmp_path, demo(), numbered_episode(robot_seconds=0.5), overrides=options)
    learn(learner, 10)
    assert (learner.pending_updates, learner.has_work) == (0, True)
    learn(learner, 10)
    assert not learner.has_work


def test_an_episode_counts_once_and_a_discard_outlasts_a_restart(tmp_path):
    episode = numbered_episode(takeovers=[1, 2])
    episode_id, learner = pack_episode(episode)[0], make_learner(tmp_path, demo(), episode, episode)
    assert (learner.replay.demo_steps, learner.replay.online_steps) == (12, 10)
    assert episode_id in make_learner(tmp_path).received
    learner.receive(note(discard=episode_id)[1]())
    assert learner.replay.online_steps == make_learner(tmp_path, episode).replay.online_steps == 0


def test_excerpts_stand_in_for_an_episode_until_it_comes_and_are_never_stored(tmp_path):
    learner = make_learner(tmp_path, demo(), overrides=["agent.updates_per_step=2"])

    def excerpt(index, seconds, **more):
        learner.receive(pack_episode(numbered_episode(index=index, robot_seconds=seconds, **more), EXCERPT)[1])
        return learner.replay.online_steps

    assert [excerpt(0, 1), excerpt(0, 2, takeovers=[1, 2])] == [10, 20]
    assert (learner.replay.demo_steps, learner.pending_updates) == (12, 5 + 40)
    learner.receive(pack_episode(numbered_episode(steps=25, robot_seconds=2.5))[1])
    assert (learner.replay.demo_steps, learner.replay.online_steps) == (10, 25)
    assert excerpt(0, 2.2) == 25  # too late
    assert [excerpt(1, 4), excerpt(1, 5), excerpt(2, 7)] == [35, 45, 35]  # the first two were discarded
    assert make_learner(tmp_path).replay.online_steps == 25


def test_a_resumed_learner_goes_on_exactly_as_if_it_had_never_stopped(tmp_path):
    straight, stopped = (make_learner(tmp_path / name, demo(), numbered_episode()) for name in "ab")
    learn(straight, 20)
    learn(stopped, 10)
    stopped.save()
    resumed = make_learner(tmp_path / "b")
    learn(resumed, 10)
    assert resumed.updates == 20
    np.testing.assert_equal(resumed.trainer.arrays(), straight.trainer.arrays())


def test_the_robot_acts_on_a_frame_as_the_learner_would_after_a_weight_sync(tmp_path):
    episode = demo()
    episode.observations["wrist_2"][:] = np.random.default_rng(0).integers(0, 256, (11, 16, 16, 3))
    learner = make_learner(tmp_path, episode, overrides=["agent.shift=0"])
    learn(learner, 10)
    batch, network = learner.replay.sample(1, 1, np.random.default_rng(0)), learner.agent.averaged_policy.cpu()
    expected = network.actor(network.encoder(torch.tensor(batch.images), torch.tensor(batch.state)))[0].tanh()
    policy = TorchPolicy(Weights.unpack(learner.weights().pack())[0])
    assert policy.act(observation(episode, int(batch.state[0, -1]) - 100)).tolist() == expected[0].tolist()


def test_values_that_never_moved_in_the_demos_stay_harmless_when_they_do(tmp_path):
    episode = demo()
    episode.actions[:, 0] = 1
    learner = make_learner(tmp_path, episode)
    learn(learner, 20)
    assert np.isfinite(list(learner.status()["metrics"].values())).all()
    policy, seen = TorchPolicy(learner.weights()), observation(episode, 0)
    large, huge = (policy.act(seen | {"state": np.full(18, size, np.float32)}) for size in (100, 1000))
    assert large.tolist() == huge.tolist()


def test_a_damaged_checkpoint_falls_back_and_two_are_refused(tmp_path):
    learn(make_learner(tmp_path, demo(), overrides=["agent.checkpoint_updates=3"]), 9)
    older, newer = sorted((tmp_path / "checkpoints").iterdir())
    newer.write_bytes(newer.read_bytes()[:-10])
    assert make_learner(tmp_path).updates == 6
    older.write_bytes(b"")
    with pytest.raises(DataError, match=older.name):
        make_learner(tmp_path)


def test_a_crash_during_a_checkpoint_leaves_the_one_before_and_every_episode(tmp_path, monkeypatch):
    learner = make_learner(tmp_path, demo(), overrides=["agent.checkpoint_updates=3"])
    learn(learner, 5)
    with monkeypatch.context() as patch:
        patch.setattr("os.fsync", lambda descriptor: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            learner.update()
    resumed = make_learner(tmp_path)
    assert (resumed.updates, resumed.replay.demo_steps) == (3, learner.replay.demo_steps)


def poison(learner):
    learner.agent.policy.actor.head.bias.data[0] = torch.nan
    learn(learner, 1)


@pytest.mark.parametrize("notice", [Learner.save, Learner.undo_divergence, lambda learner: learn(learner, 89)])
def test_a_nan_reaches_neither_the_arm_nor_a_checkpoint_and_is_rolled_back(tmp_path, notice):
    learner = make_learner(tmp_path, demo())
    learn(learner, 10)
    learner.save()
    sound = learner.trainer.arrays()
    poison(learner)
    with pytest.raises(RobotRLError, match="diverged"):
        learner.weights()
    notice(learner)
    assert (learner.updates, learner.status()["rollbacks"]) == (10, 1)
    for each in (learner, make_learner(tmp_path)):
        np.testing.assert_equal(each.trainer.arrays(), sound)
    learn(learner, 3)
    assert learner.weights().version == 13


def test_a_learner_that_keeps_diverging_gives_up_and_is_not_ready_meanwhile(tmp_path):
    learner = make_learner(tmp_path, demo())
    for _ in range(3):
        learn(learner, 5)
        poison(learner)
        assert (learner.undo_divergence(), learner.ready) == (True, False)
    poison(learner)
    with pytest.raises(RobotRLError, match=r"lower agent\.learning_rate"):
        learner.undo_divergence()


def test_the_time_of_each_cell_earns_updates(tmp_path):
    episodes = [numbered_episode(first, robot_seconds=seconds) for first, seconds in enumerate((2, 5, 4))]
    for each, cell in zip(episodes, "aab", strict=True):
        episodes[episodes.index(each)] = replace(each, info=each.info.model_copy(update={"cell": cell}))
    make_learner(tmp_path, demo(), *episodes)
    restarted = make_learner(tmp_path, overrides=["agent.updates_per_step=1"])
    assert restarted.pending_updates == 5 + 10 * (5 + 4)
    assert restarted.status()["cells"]["a"] == {"episodes": 2, "robot_minutes": 0.083}


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_run_moves_between_cuda_and_the_cpu(tmp_path):
    learner = make_learner(tmp_path, demo())
    learn(learner, 10)
    learner.save()
    assert learner.status()["device"] == "cuda"
    np.testing.assert_equal(
        make_learner(tmp_path, overrides=["agent.device=cpu"]).trainer.arrays(), learner.trainer.arrays()
    )
