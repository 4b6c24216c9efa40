"""Every format imports with every step, and what a file lacks stays unknown."""

import json
import pickle
from pathlib import Path

import foreign
import numpy as np
import pytest
from foreign import CAMERAS, WRITERS, Demo
from helpers import TINY

from robot_rl.runs.sources import find_episodes

DEMOS = [Demo(0, steps=6), Demo(1, steps=9), Demo(2, steps=4)]
TASK = ("task=reach", "camera.size=16")


@pytest.mark.parametrize("kind", WRITERS)
def test_every_step_arrives_in_our_frames_with_its_own_images(kind, imported, folder):
    WRITERS[kind](folder, DEMOS)
    result, episodes = imported(*TASK)
    assert (result["episodes"], result["steps"], result["successes"]) == (3, 19, 3)
    for demo, episode in zip(DEMOS, episodes, strict=True):
        stored = demo.steps + (not kind.startswith("lerobot"))
        assert episode.info.lacks("last_observation") == (stored == demo.steps)
        assert episode.observations["state"][:stored] == pytest.approx(demo.state[:stored], abs=1e-5)
        assert episode.actions == pytest.approx(demo.actions, abs=1e-4)
        assert episode.rewards.tolist() == demo.rewards.tolist()
        for name in CAMERAS:
            frames = np.array([demo.frame(step, name) for step in range(stored)], int)
            assert np.abs(episode.observations[name][:stored] - frames).max() <= 5  # video and JPEG are lossy


@pytest.mark.parametrize(
    ("kind", "unknown", "known"),
    [
        ("serl", {"rate", "timestamps"}, {"reward", "success", "takeovers"}),
        ("lerobot_v3", {"takeovers", "last_observation"}, {"rate", "reward", "success"}),
        ("mcap", {"rate", "takeovers"}, {"timestamps", "success"}),
        ("minari_hdf5", {"rate", "timestamps", "takeovers"}, {"reward", "success"}),
    ],
)
def test_without_a_task_nothing_is_filled_in(kind, unknown, known, imported, folder, cli):
    WRITERS[kind](folder, DEMOS)
    result, _ = imported()
    assert (result["steps"], result["given"]) == (19, [])
    assert unknown | {"task", "action_scale", "gains"} <= set(result["unknown"])
    assert not known & set(result["unknown"])
    assert cli("data", "info", "path=out")["unknown"] == result["unknown"]
    assert "with the task=" in cli("train", *TINY, "transport=local", "demos=out", fails=True)["error"]


def test_a_rate_comes_from_an_override_and_must_agree_with_the_files(imported, refused, folder):
    foreign.write_serl(folder, DEMOS)
    result, (episode, *_) = imported("task.rate_hz=20", out="given")
    assert (episode.info.spec.rate_hz, result["given"], episode.info.lacks("rate")) == (20, ["rate"], False)
    folder.rename(folder.with_name("old"))
    foreign.write_lerobot(folder, DEMOS)
    assert "recorded at 10 Hz" in refused("task.rate_hz=20")


def test_demos_without_rewards_train_only_once_the_user_gives_a_verdict(imported, refused, folder, cli):
    foreign.write_lerobot(folder, DEMOS, rewards=False)
    result, _ = imported(*TASK, out="unknown")
    assert (result["successes"], result["endings"]) == (0, {"unknown": 3})
    assert "without rewards" in cli("train", *TINY, "transport=local", "demos=unknown", fails=True)["error"]
    assert "nothing for success=reward" in refused(*TASK, "success=reward")
    result, episodes = imported(*TASK, "success=all")
    assert "success" in result["given"]
    assert [episode.rewards.tolist() for episode in episodes] == [demo.rewards.tolist() for demo in DEMOS]


def test_an_imported_set_trains(imported, folder, cli):
    foreign.write_serl(folder, DEMOS)
    imported(*TASK)
    result = cli("train", *TINY, "transport=local", "stop.robot_minutes=0.05", "demos=out", "run_dir=run")
    assert result["updates"] > 5
    learned_from = [each for each in find_episodes(Path("run/learner/episodes")) if each.info.purpose == "demo"]
    assert [each.id for each in learned_from] == [each.id for each in find_episodes(Path("out"))]


@pytest.mark.parametrize("options", [{"protocol": 2}, {"protocol": 5}, {"adjoint": False}], ids=str)
def test_serl_files_of_each_age_give_the_same_actions(options, imported, folder):
    foreign.write_serl(folder, DEMOS[:1], **options)
    _, (episode,) = imported(*TASK)
    assert episode.actions == pytest.approx(DEMOS[0].actions, abs=1e-4)
    assert episode.takeovers.tolist() == [False] + [True] * 5


def test_serl_without_infos_needs_the_start_to_undo_its_adjoint(imported, folder, cli):
    foreign.write_serl(folder, DEMOS[:1], infos=False)
    result, _ = imported(*TASK, out="without")
    assert "start_pose" in result["unknown"]
    assert "Give start_pose=" in cli.log
    _, (episode,) = imported(*TASK, f"start_pose={DEMOS[0].pose(0).tolist()}")
    assert episode.actions == pytest.approx(DEMOS[0].actions, abs=1e-4)


def test_a_serl_buffer_with_gaps_is_cut_at_each_and_a_time_out_is_no_terminal(imported, folder):
    steps = list(foreign.serl_steps(Demo(0, steps=9), infos=False))
    steps[-1]["rewards"] = 0
    folder.mkdir()
    (folder / "transitions_1000.pkl").write_bytes(pickle.dumps(steps[:3] + steps[5:]))
    _, episodes = imported()
    assert [(each.info.steps, each.info.ending) for each in episodes] == [(3, "interrupted"), (4, "timeout")]


def test_a_view_takes_the_camera_that_the_user_names(imported, refused, folder):
    foreign.write_minari(folder, DEMOS)
    assert "It has: wrist_1, wrist_2" in refused(*TASK, "views.wrist_1=front")
    _, (episode, *_) = imported(*TASK, "views.wrist_1=wrist_2")
    assert (episode.observations["wrist_1"][0] == DEMOS[0].frame(0, "wrist_2")).all()


def test_a_bag_of_other_topics_needs_a_map(imported, refused, folder, tmp_path):
    renamed = {"/cell/current_pose": "/tcp", "/cell/command/pose": "/goal", "/cell/wrench": "/ft"}
    messages = [(time, renamed.get(topic, topic), content) for time, topic, content in foreign.cell_messages(DEMOS)]
    foreign.write_messages(folder, messages)
    assert "needs a topic map" in refused()
    topics = {"pose": "tcp", "command": "/goal", "wrench": "/ft", "wrench_sign": -1}
    for mistake, said in (
        ({"pose": "/tpc"}, "no messages on /tpc"),
        ({"pose": "/ft"}, "takes Pose"),
        ({"posse": "/tcp"}, "map.yaml, line 1: Unknown key 'posse'"),
    ):
        (tmp_path / "map.yaml").write_text(json.dumps(topics | mistake))
        assert said in refused("topics=map.yaml")
    (tmp_path / "map.yaml").write_text(json.dumps(topics))
    result, episodes = imported("topics=map.yaml", "task=reach", "camera=none")
    assert {"twist", "success", "reward"} <= set(result["unknown"])
    for demo, episode in zip(DEMOS, episodes, strict=True):
        assert episode.observations["state"][:, 12:] == pytest.approx(-demo.wrenches, abs=1e-5)
        assert episode.actions == pytest.approx(demo.actions, abs=1e-4)


def test_a_camera_that_stops_in_a_bag_is_named(refused, folder):
    messages = foreign.cell_messages([Demo(0, steps=12)])
    foreign.write_messages(folder, (each for each in messages if "wrist_2" not in each[1] or each[0] < 100.25))
    assert "/cell/camera/wrist_2/image_raw is silent" in refused()


def test_a_bag_of_usb_cams_images_imports_and_one_of_depth_is_refused(imported, refused, folder):
    def write(encoding):
        red = np.tile(np.array([81, 90, 81, 240], np.uint8), 16 * 8)  # Y, U, Y, V
        image = foreign.message("sensor_msgs/Image", foreign.header(), 16, 16, encoding, 0, 32, red)
        messages = foreign.cell_messages(DEMOS[:1])
        foreign.write_messages(
            folder, ((at, topic, image if "camera" in topic else rest) for at, topic, rest in messages)
        )

    write("16UC1")
    assert "hold depth" in refused()
    folder.rename(folder.with_name("depth"))
    write("yuv422_yuy2")
    assert np.abs(imported()[1][0].observations["wrist_1"] - np.array([255, 0, 0])).max() < 25


@pytest.mark.parametrize("kind", ["serl", "lerobot_v2", "sqlite", "minari_hdf5"])
def test_a_folder_of_datasets_imports_whatever_their_names(kind, imported, folder):
    folder.mkdir()
    for name, demos in (("a: 100% é?", DEMOS[:1]), ("b #2", DEMOS[1:])):
        WRITERS[kind](folder / "plain", demos)
        (folder / "plain").rename(folder / name)
    _, episodes = imported()
    assert [episode.info.steps for episode in episodes] == [6, 9, 4]
    assert episodes[0].info.origin.source.startswith("in/a: 100% é?")


def test_mixed_formats_and_unknown_files_are_refused(refused, folder):
    assert "in does not exist" in refused()
    folder.mkdir()
    assert "neither is nor holds" in refused()
    foreign.write_serl(folder / "a", DEMOS)
    foreign.write_minari(folder / "b", DEMOS)
    assert "one format at a time" in refused()
