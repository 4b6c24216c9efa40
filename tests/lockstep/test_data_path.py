"""What is recorded is what is learned from and acted on, from the actor through replay to an exported policy."""

import dataclasses
import logging

import numpy as np
import pytest
import torch
from helpers import SMALL_AGENT, SPEC, TINY, numbered_episode
from learners import learn, make_learner, observation

from robot_rl.acting.policies.onnx_policy import OnnxPolicy
from robot_rl.data import exported
from robot_rl.data.episodes import EpisodeStore, pack_episode
from robot_rl.data.link.transfer import note
from robot_rl.data.replay.buffer import Replay
from robot_rl.data.replay.frames import HostFrames
from robot_rl.data.weights import Weights
from robot_rl.learning.export import to_onnx
from robot_rl.learning.learner import Learner
from robot_rl.learning.policy import TorchPolicy
from robot_rl.settings.loading import load_config

ALONE = (*TINY, "teleop=none", "task.max_steps=24", "agent.nudge=0")


class Playing:
    """A policy that does `action(step)`."""

    version = 0

    def __init__(self, action):
        self._action, self._step = action, -1

    def act(self, observation):
        self._step += 1
        return np.array(self._action(self._step), np.float32)


def take_over(actor, robot):
    """An episode in which a stick moves and turns the tool on steps 10 to 19."""

    def action(step):
        axes = [0.6, -0.5, 0.5, 0.2, -0.3, 0.5] if 10 <= step < 20 else [0] * 6
        robot.arms[0].teleop.report("person", axes, robot.clock.stamp())
        return [0.4, 0, 0, 0, 0, 0.5]

    return actor.run_episode(Playing(action), "training", 0, 1)


def export(policy):
    return OnnxPolicy(exported.ExportHeader(spec=policy.weights.spec, version=0, config={}), to_onnx(policy))


def test_exactly_the_steps_taken_over_reach_the_demo_buffer_with_their_own_images(lockstep, tmp_path):
    episode = take_over(*lockstep(*ALONE))
    replay = make_learner(tmp_path, episode, overrides=["agent.shift=0", "agent.n_step=1"]).replay
    batch = replay.sample(200, 1, np.random.default_rng(0))
    steps = np.array([episode.observations["state"].tolist().index(state) for state in batch.state.tolist()])
    images = np.stack([episode.observations[name] for name in SPEC.camera_names])
    assert set(steps) == set(np.flatnonzero(episode.takeovers)) == set(range(10, 20))
    assert len({images[:, step].tobytes() for step in range(10, 21)}) == 11
    np.testing.assert_equal(
        (batch.images, batch.next_images, batch.action),
        (images[:, steps], images[:, steps + 1], episode.actions[steps]),
    )


def test_an_operators_stored_action_gives_the_same_target_as_a_policys(lockstep, tmp_path):
    def watched():
        actor, robot = lockstep(*ALONE)
        targets, send = [], robot.command
        robot.command = lambda command: (targets.append(command.pose.as_list()), send(command))
        return actor, robot, targets

    actor, robot, demonstrated = watched()
    stored = EpisodeStore(tmp_path).add(take_over(actor, robot)).load()
    actor, _, replayed = watched()
    again = actor.run_episode(Playing(lambda step: stored.actions[step]), "training", 0, 1)
    assert (stored.info.takeover_steps, again.info.takeover_steps, len(demonstrated)) == (10, 0, 24)
    np.testing.assert_allclose(replayed, demonstrated, rtol=0, atol=1e-9)


def test_the_encoder_gets_one_tensor_for_a_frame_in_a_demo_online_and_at_deployment(tmp_path):
    episodes = [numbered_episode(steps=1, ending="success", purpose=purpose) for purpose in ("demo", "training")]
    for episode in episodes:
        for seed, name in enumerate(SPEC.camera_names):
            episode.observations[name][:] = np.random.default_rng(seed).integers(0, 256, (2, 16, 16, 3))
    learner = make_learner(tmp_path, *episodes, overrides=["agent.shift=0", "agent.device=cpu"])
    policy, frame, seen = TorchPolicy(learner.weights()), observation(episodes[0], 0), []
    policy.network.encoder.register_forward_pre_hook(lambda _, inputs: seen.append(inputs))
    action, batch = policy.act(frame), learner.replay.sample(2, 0.5, np.random.default_rng(0))
    ((images, state),) = seen
    assert batch.demo_count == 1
    for row in (slice(0, 1), slice(1, 2)):
        torch.testing.assert_close(torch.tensor(batch.images[:, row]), images, rtol=0, atol=0)
        torch.testing.assert_close(torch.tensor(batch.state[row]), state, rtol=0, atol=0)
    assert export(policy).act(frame) == pytest.approx(action, abs=1e-5)


def test_no_row_is_mixed_when_episodes_arrive_and_evict_between_a_draw_and_its_use():
    replay, rng, batches = Replay(SPEC, HostFrames(SPEC, 40, shift=2), 0.9, 1), np.random.default_rng(0), []
    for index in range(12):
        replay.add(str(index), numbered_episode(20 * index, int(rng.integers(5, 18)), takeovers=[2, 3]))
        batches.append(replay.sample(100, 0.5, rng))
    for batch in batches:
        now = batch.state[:, -1]
        assert (batch.images == now[:, None, None, None]).all()
        assert (batch.next_images == now[:, None, None, None] + 1).all()
        assert (batch.next_state[:, -1] == now + 1).all()
        assert (batch.action[:, 0] * 256 == now).all()


def test_steps_of_60_ms_at_a_higher_rate_are_reported_and_keep_their_times(lockstep, caplog):
    """At 50 Hz, since 30 does not divide the twin's rate."""
    actor, robot = lockstep(*ALONE, "task.rate_hz=50")
    with caplog.at_level(logging.WARNING):
        episode = actor.run_episode(Playing(lambda step: robot.idle(0.04) or [0] * 6), "training", 0, 1)
    assert "16.7 Hz, not the 50.0 Hz" in caplog.text
    assert np.diff(episode.timestamps) == pytest.approx(0.06)


def test_a_weight_sync_an_export_and_a_resume_give_the_same_actions_gripper_included(tmp_path):
    config = load_config(["task=reach_pose", "task.gripper=true", *SMALL_AGENT, "camera=none", "agent.target_rate=1"])
    plain, rng = numbered_episode(0, 20, "success", "demo"), np.random.default_rng(0)
    state, actions = rng.normal(0, 0.02, (21, 19)).astype(np.float32), rng.uniform(-1, 1, (20, 7)).astype(np.float32)
    state[:, 18], actions[:, 6] = np.arange(21) <= 10, -1.0 * (np.arange(20) == 10)
    info = plain.info.model_copy(update={"spec": config.spec})
    episode = dataclasses.replace(plain, info=info, observations={"state": state}, actions=actions)
    learner = Learner(config.spec, config.agent, 0, tmp_path)
    synced = TorchPolicy(learner.weights())
    for payload in (pack_episode(episode)[1], note(demos=1)[1]()):
        learner.receive(payload)
    learn(learner, 200)  # until the gripper's choice depends on the state
    learner.save()
    synced.load(Weights.unpack(learner.weights().pack())[0])
    resumed = TorchPolicy(Learner(config.spec, config.agent, 0, tmp_path).weights())

    network = learner.agent.averaged_policy.cpu()
    with torch.no_grad():
        rows = network.encoder(torch.empty(0), torch.tensor(state)).split(1)
        expected = torch.cat([network.actions(row, network.actor.mode(row)) for row in rows]).numpy()
    assert len(set(expected[:, 6])) > 1
    for policy in (synced, export(synced), resumed):
        assert np.array([policy.act({"state": row}) for row in state]) == pytest.approx(expected, abs=1e-5)
