"""The baselines, an agent from outside, and the shortcuts of the tuned update."""

import dataclasses

import numpy as np
import pytest
import torch
from helpers import ROOT, SPEC, TINY, numbered_episode
from learners import demo, learn, make_learner, observation

from robot_rl import Agent
from robot_rl.core.errors import ConfigError, DataError
from robot_rl.data.episodes import pack_episode
from robot_rl.data.replay.frames import HostFrames
from robot_rl.learning import checkpoints
from robot_rl.learning.frames import DeviceFrames
from robot_rl.learning.networks.actor_critic import BinnedCritics
from robot_rl.learning.networks.actors import AnchoredActor
from robot_rl.learning.policy import FINGERPRINT, TorchPolicy
from robot_rl.settings.loading import load_config

PHASES = ["agent.pretrain_updates=6", "agent.target_rate=0.3"]
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


def noisy(episode):
    rng = np.random.default_rng(0)
    for name in SPEC.cameras:
        episode.observations[name][:] = rng.integers(0, 256, episode.observations[name].shape)
    return episode


def actions_after(folder, updates, *overrides):
    """What the policy and its critics make of a demo, after some updates."""
    episode = noisy(demo())
    learner = make_learner(folder, episode, noisy(numbered_episode()), overrides=[*PHASES, *overrides])
    learn(learner, updates)
    if "agent.device=cuda" in overrides:  # cloning, the critics alone, and all together
        assert len(learner.trainer._run._graphs) == 3
    policy = TorchPolicy(learner.weights())
    actions = [policy.act(observation(episode, step)) for step in range(10)]
    return np.append(actions, learner.status()["metrics"].get("q", 0))


@pytest.mark.parametrize(
    ("tuned", "tolerance"),
    [
        ("agent.device=cpu", 1e-4),
        ("agent.device=cpu agent.precision=bf16", 0.03),
        pytest.param("agent.device=cuda", 5e-3, marks=needs_gpu),
    ],
)
def test_the_tuned_update_matches_the_plain_one(tmp_path, tuned, tolerance):
    plain = actions_after(tmp_path / "a", 30, "agent.device=cpu", "agent.tuned=false")
    assert np.abs(plain - actions_after(tmp_path / "b", 0))[:-1].max() > 3 * tolerance
    assert actions_after(tmp_path / "c", 30, *tuned.split()) == pytest.approx(plain, abs=tolerance)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])
def test_frames_on_a_device_are_drawn_as_on_the_host(device):
    images, rows = np.random.default_rng(0).integers(0, 256, (2, 5, 16, 16, 3), np.uint8), np.arange(5)
    stores = HostFrames(SPEC, 5, 3), DeviceFrames(SPEC, 5, 3, torch.device(device))
    for store in stores:
        for camera in range(2):
            store.put(camera, rows, images[camera])
    on_host, on_device = (store.take(np.tile(rows, 40), np.random.default_rng(1)) for store in stores)
    np.testing.assert_equal(on_host, on_device.cpu().numpy())


def test_photometric_augmentation_changes_what_is_drawn_and_not_what_is_stored():
    frames, grey, rows = (
        HostFrames(SPEC, 1, 0, photometric=1),
        np.full((1, 16, 16, 3), 100, np.uint8),
        np.zeros(50, int),
    )
    for camera in range(2):
        frames.put(camera, rows[:1], grey)
    first, second = (frames.take(rows, np.random.default_rng(0)) for _ in range(2))
    assert len(np.unique(first)) > 20
    np.testing.assert_equal(first, second)


@pytest.mark.parametrize("value", [0.0, 0.37, 1.0])
def test_a_binned_critic_fits_a_value_without_bias_even_at_the_ends(value):
    critics, (features, action) = BinnedCritics(2, 2, 16, 31, 0, 1), torch.ones(2, 1, 1)
    optimiser = torch.optim.Adam(critics.parameters(), 0.05)
    for _ in range(200):
        optimiser.zero_grad()
        critics.loss(features, action, torch.tensor([value])).backward()
        optimiser.step()
    assert critics(features, action).detach().numpy() == pytest.approx(value, abs=0.005)


@pytest.mark.parametrize(("task", "factor"), [("reach", 3), ("flip", 1)])
def test_a_tool_that_stands_still_is_pushed_harder_unless_its_actions_are_forces(task, factor):
    actor, features = AnchoredActor(18, 16, load_config([f"task={task}"]).spec), torch.zeros(2, 18)
    actor.clone[0].weight.data[:, 6:9] = 0  # so that the speed has no other effect
    features[1, 7] = 0.3
    still, moving = actor.cloned(features)
    assert moving.abs().min() > 0
    torch.testing.assert_close(still, factor * moving)


def test_cloning_its_own_stretched_actions_asks_nothing_new_of_the_clone():
    actor, features = AnchoredActor(18, 16, SPEC), torch.zeros(2, 18)
    actor.clone[-1].bias.data[:] = torch.tensor([0.05] * 6 + [0.5] * 6)
    features[1, 7] = 0.3
    action, mean = actor.mode(features), actor.estimates(features)[0]
    assert action.norm() > 2 * mean.norm()
    torch.testing.assert_close(actor.unstretched(features, action), mean)


def test_the_defaults_noise_does_not_grow_while_its_critics_are_flat(tmp_path):
    episode = noisy(demo())
    episode.actions[:] = 0
    options = ["agent.critic_warmup=0", "agent.learning_rate=1e-2", "agent.target_rate=0.3"]
    learner = make_learner(tmp_path, episode, noisy(numbered_episode()), overrides=options)
    learn(learner, 100)
    policy, first_actions = TorchPolicy(learner.weights()), []
    for seed in range(50):
        policy.begin()
        policy.explore(seed)
        first_actions.append(policy.act(observation(episode, 0)))
    assert 0.08 < np.std(first_actions, axis=0).mean() < 0.16


def test_a_goal_only_policy_ignores_the_pose_since_the_start(tmp_path):
    seen = observation(noisy(demo()), 0)
    moved = seen | {"state": seen["state"] + np.repeat([0.02, 0, 0], 6).astype(np.float32)}
    for goal_only in (True, False):
        options = ["agent=goal", f"agent.network.goal_only={goal_only}"]
        learner = make_learner(tmp_path / str(goal_only), overrides=options)
        policy = TorchPolicy(learner.weights())
        assert (policy.act(seen).tolist() == policy.act(moved).tolist()) == goal_only


@pytest.mark.parametrize(("agent", "follows"), [("bc", False), ("hg_dagger", True)])
def test_only_hg_dagger_copies_takeovers_and_neither_copies_itself(tmp_path, agent, follows):
    shown, online = demo(), numbered_episode(takeovers=range(5), robot_seconds=15)
    shown.actions[:], online.actions[:5], online.actions[5:] = 0, 0.8, -0.8
    for place, episode in enumerate((shown, online)):  # each step somewhere else, and none of them a stall
        episode.observations["state"][:, 0], episode.observations["state"][:, 12] = 0.01 * np.arange(11), 20 * place
        episode.observations["state"][:, 6] = 0.02
    options = [f"agent={agent}", "agent.learning_rate=1e-2", "agent.target_rate=0.1"]
    learner = make_learner(tmp_path, shown, overrides=[*options, f"agent.updates_per_step={int(follows)}"])
    learner.receive(pack_episode(online)[1])
    learn(learner, learner.pending_updates)
    policy = TorchPolicy(learner.weights())
    assert (policy.act(observation(online, 2)).min() > 0.6) == follows
    assert policy.act(observation(online, 7)).min() > -0.2
    assert "critic_loss" not in learner.status()["metrics"]


class OnlyClones(Agent):
    def losses(self, batch, step):
        features = self.policy.encoder(batch["images"], batch["state"]).detach()
        return {"own_loss": (self.policy.actor.mode(features) - batch["action"]).square().mean()}


@pytest.mark.parametrize("agent", ["default", "goal"])
def test_the_encoder_trains_under_an_agent_with_losses_of_its_own(tmp_path, agent):
    options = [f"agent={agent}", f"agent.plugin={__name__}:OnlyClones"]
    learner = make_learner(tmp_path, noisy(demo()), overrides=options)
    (first_layer,) = (name for name in learner.weights().arrays if name.endswith("patches.weight"))
    before = learner.weights().arrays[first_layer]
    learn(learner, 5)
    assert np.abs(learner.weights().arrays[first_layer] - before).max() > 1e-5


@pytest.mark.parametrize("agent", ["default", "goal"])
def test_a_demo_that_failed_is_not_cloned_and_silences_no_warning(tmp_path, caplog, agent):
    learner = make_learner(tmp_path, numbered_episode(purpose="demo"), overrides=[f"agent={agent}"])
    assert (learner.replay.demo_steps, learner.replay.online_steps) == (0, 10)
    assert not learner.replay.sample(50, 0.5, np.random.default_rng(0)).imitated.any()
    assert "With no demos" in caplog.text


def test_without_demos_the_learner_stays_ready_after_the_first_takeover(tmp_path):
    learner = make_learner(tmp_path)
    assert learner.ready
    learner.receive(pack_episode(numbered_episode(takeovers=[1, 2], robot_seconds=1))[1])
    assert learner.ready


def test_the_example_agent_trains_from_outside_the_package(cli, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples")
    options = [f"agent={ROOT}/examples/awac.yaml", "transport=local", "stop.robot_minutes=0.3", "run_dir=run"]
    assert cli("train", *TINY, *options, "agent.critic_warmup=0")["eval"]["episodes"] == 1
    metrics = (tmp_path / "run" / "metrics.jsonl").read_text()
    assert "awac_loss" in metrics
    assert "actor_loss" not in metrics


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("agent.plugin=nowhere:Agent", "Cannot import the agent"),
        ("agent.plugin=json:JSONDecoder", "not a subclass of robot_rl.Agent"),
        ("agent.shift=16", "agent.shift"),
        ("agent.network.bins=3", "10 or more"),
        ("agent.value_range=[1,0]", "lowest return"),
        ("agent.network.backbone=resnet19", "resnet18"),
    ],
)
def test_an_agent_that_cannot_work_is_refused(tmp_path, override, message):
    with pytest.raises(ConfigError, match=message):
        make_learner(tmp_path, overrides=[override])


def test_a_backbones_folder_is_made_absolute_for_the_nodes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert load_config(["agent.network.backbone=./my model"]).agent.network.backbone == str(tmp_path / "my model")


def test_a_frozen_backbone_encodes_each_view_of_a_frame_once_and_is_checked_by_the_policy(tmp_path):
    learner = make_learner(tmp_path, overrides=["agent.network.backbone=resnet18", "agent.replay_capacity=100"])
    encoded = []
    learner.replay._frames._backbone.register_forward_hook(lambda _, images, out: encoded.append(len(out)))
    episode = noisy(demo())
    learner.receive(pack_episode(episode)[1])
    learn(learner, 10)
    assert sum(encoded) == 11 * 2 * 3  # frames, cameras, views
    weights = learner.weights()
    assert not any("embedder" in name for name in weights.arrays)
    assert np.isfinite(TorchPolicy(weights).act(observation(episode, 0))).all()
    with pytest.raises(DataError, match="other weights"):
        TorchPolicy(dataclasses.replace(weights, network=weights.network | {FINGERPRINT: "0"}))
    learner.save()
    with pytest.raises(DataError, match="another backbone"):
        checkpoints.restore(tmp_path / "checkpoints", learner.trainer, "0")


def test_a_policy_on_a_backbone_exports_with_it(cli):
    options = ["agent.network.backbone=resnet18", "agent.cached_views=1", "agent.replay_capacity=500"]
    cli("train", *TINY, *options, "transport=local", "stop.robot_minutes=0.02", "eval_episodes=0", "run_dir=run")
    assert cli("export", "policy=run", "out=policy.onnx")["bytes"] > 2_000_000
    assert cli("eval", "policy=policy.onnx", "episodes=1", "task.max_steps=3")["episodes"] == 1
