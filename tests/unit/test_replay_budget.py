"""Replay keeps within agent.replay_bytes, wherever its frames are."""

import logging
import tracemalloc

import numpy as np
import pytest
import torch
from helpers import ROOT, TINY, numbered_episode
from learners import demo, learn, make_learner

from robot_rl.core.errors import ConfigError, DataError
from robot_rl.data.episodes import pack_episode
from robot_rl.data.replay.buffer import Replay
from robot_rl.learning.frames import build_frames
from robot_rl.learning.policy import open_backbone
from robot_rl.settings.loading import load_config

CPU = torch.device("cpu")
THREE_EPISODES = "agent.replay_bytes=1.1e5"  # of 16 observations, beside a demo of 11


def frames_for(*overrides, device=CPU):
    config = load_config(overrides)
    return build_frames(config.spec, config.agent, open_backbone(config.spec, config.agent.network)[0], device)


def training(index):
    return numbered_episode(120 + 20 * index, 15, takeovers=[3], index=index)


def drawn(learner, demo_share):
    return set(learner.replay.sample(1000, demo_share, np.random.default_rng(0)).state[:, -1])


@pytest.mark.parametrize("cameras", ["camera.size=16", "camera=none"])
def test_a_replay_that_has_wrapped_takes_no_more_than_its_budget(cameras):
    config, episode = load_config([*TINY, cameras, "agent.replay_bytes=1e6"]), numbered_episode(0, 99, takeovers=[1])
    tracemalloc.start()
    frames = build_frames(config.spec, config.agent, None, CPU)
    replay = Replay(config.spec, frames, 0.9, 1, options=config.agent.replay_options)
    for index in range(frames.capacity // 100 + 3):
        replay.add(str(index), episode)
    assert replay.online_steps == frames.capacity // 100 * 99
    taken = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert 0.8e6 < taken < 1.02e6  # Python's own objects are not in the budget


def test_cached_features_keep_within_the_budget():
    frames = frames_for("agent.network.backbone=resnet18", "agent.replay_bytes=1e7")
    assert 0.98e7 < frames._features.nbytes < 1e7


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_frames_on_a_gpu_keep_within_the_budget():
    images = frames_for("agent.network.backbone=null", "agent.replay_bytes=1e7", device=torch.device("cuda"))._images
    assert images.is_cuda
    assert 0.98e7 < images.nbytes < 1e7


def test_the_oldest_training_episodes_leave_demos_stay_and_the_log_says_so_once(tmp_path, caplog):
    with caplog.at_level(logging.INFO, "robot_rl"):
        learner = make_learner(tmp_path, demo(), *map(training, range(3)), overrides=[THREE_EPISODES])
        assert "Replay is full" not in caplog.text
        for index in range(3, 6):
            learner.receive(pack_episode(training(index))[1])
    assert caplog.text.count("Replay is full") == 1
    assert drawn(learner, 0) == {*range(180, 195), *range(200, 215), *range(220, 235)}
    assert drawn(learner, 1) == {*range(100, 110), 183, 203, 223}
    assert drawn(make_learner(tmp_path, overrides=[THREE_EPISODES]), 0) == drawn(learner, 0)
    assert make_learner(tmp_path).replay.online_steps == 6 * 15  # a larger budget brings them back


def test_an_episode_that_can_never_fit_evicts_nothing(tmp_path):
    replay = make_learner(tmp_path, demo(), training(0), overrides=[THREE_EPISODES]).replay
    with pytest.raises(DataError, match=r"have 72\. Raise agent.replay_bytes"):
        replay.add("long", numbered_episode(steps=60))
    assert (replay.demo_steps, replay.online_steps) == (11, 15)


def test_a_budget_without_room_for_one_step_is_refused():
    with pytest.raises(ConfigError, match="no room for one step"):
        frames_for("camera.size=256", "agent.network.backbone=null", "agent.replay_bytes=1e5")


def test_a_budget_that_is_not_reached_changes_no_update(tmp_path):
    tight, default = (
        make_learner(tmp_path / name, demo(), training(0), overrides=overrides)
        for name, overrides in (("tight", [THREE_EPISODES]), ("default", []))
    )
    learn(tight, 8)
    learn(default, 8)
    np.testing.assert_equal(tight.trainer.arrays(), default.trainer.arrays())


def test_the_default_budget_holds_the_default_capacity_of_every_arms_task(monkeypatch):
    monkeypatch.setattr("robot_rl.data.replay.frames.check_memory", lambda *_: None)  # whatever this machine has
    files = [path for path in (ROOT / "config" / "task").glob("*.yaml") if "gym:" not in path.read_text()]
    assert {frames_for(f"task={path.stem}").capacity for path in files} == {100_000}
