"""The success classifier: collecting, training, its threshold, and its life as a reward."""

import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from helpers import SPEC, TINY, numbered_episode
from PIL import Image

from robot_rl.core.errors import DataError
from robot_rl.core.state import Reading
from robot_rl.data.episodes import EpisodeStore
from robot_rl.data.success_labels import Labelled, label_episodes, split
from robot_rl.evaluation.classifier import Scored, choose_threshold, measure
from robot_rl.jobs.collecting import collect, for_collecting
from robot_rl.jobs.rewards import build_reward
from robot_rl.settings.loading import load_config


def picture(kind):
    """Success is a white upper half. The decoy has a white lower half too, and a plain failure is black."""
    image = np.zeros(SPEC.view_shape, np.uint8)
    image[: {"-": 0, "s": 8, "d": 16}[kind]] = 255
    return image


def pictured(kinds, index):
    episode = numbered_episode(index, len(kinds) - 1, "success", index=index)
    images = dict.fromkeys(SPEC.cameras, np.stack([picture(kind) for kind in kinds]))
    return replace(episode, observations={**episode.observations, **images})


def rewarded_at(path, kinds, *overrides):
    reward = build_reward(load_config([*TINY, "reward=classifier", f"reward.path={path}", *overrides]))
    steps = [Reading(0.0, [], dict.fromkeys(SPEC.cameras, picture(kind)), False, 0.0) for kind in kinds]
    return next((step for step, reading in enumerate(steps) if reward.step(reading)[1]), None)


@pytest.fixture
def trained(cli, tmp_path):
    for index in range(8):
        EpisodeStore(tmp_path / "seen").add(pictured("-" * 10 + "s", index))
    return cli("classifier", "path=seen", "out=own.classifier", "updates=60")


def test_it_needs_frames_in_a_row_and_learns_from_marked_false_successes(trained, cli, tmp_path):
    assert (trained["precision"], trained["recall"], trained["positives"]) == (1, 1, 8)
    assert trained["held_out"] == {"episodes": 2, "successes": 2, "found": 2, "false_successes": 0}
    assert Image.open(trained["mistakes"]).format == "PNG"
    assert rewarded_at("own.classifier", "-s-ss-sss") == 8
    assert rewarded_at("own.classifier", "-ddd") == 3
    with pytest.raises(DataError, match="another view 'wrist_1': height is 16 there and 32 here"):
        rewarded_at("own.classifier", "", "camera.size=32")

    store = EpisodeStore(tmp_path / "seen")
    store.mark(store.add(pictured("--ddd", 8)).id, "false_success")
    assert cli("classifier", "path=seen", "out=own.classifier", "updates=60")["marked"] == 1
    assert rewarded_at("own.classifier", "-dddsss") == 6

    (tmp_path / "notes").write_text("mine")
    assert "left alone" in cli("classifier", "path=seen", "out=notes", fails=True)["error"]


def test_a_run_keeps_its_classifier_and_is_scored_by_ground_truth(trained, cli, tmp_path):
    # This threshold rewards anything.
    fooled = ["reward=classifier", "reward.path=own.classifier", "reward.threshold=1e-300"]
    small = [*TINY, "transport=local", "task.max_steps=5", "demo_episodes=1", "stop.robot_minutes=0.01"]
    assert cli("train", *small, *fooled, "run_dir=first")["eval"]["successes"] == 0
    (tmp_path / "first").rename(tmp_path / "run")
    assert cli("eval", "policy=run", "episodes=1")["successes"] == 0
    assert cli("eval", "policy=run", "episodes=1", "reward.frames=2")["successes"] == 1

    cli("classifier", "path=seen", "out=own.classifier", "updates=1")
    cli("train", "run_dir=run", "eval_episodes=0")
    assert len(list(tmp_path.glob("run/*.classifier"))) == 1
    cli("train", "run_dir=run", "reward.path=own.classifier")
    assert len(list(tmp_path.glob("run/*.classifier"))) == 2
    assert "Cannot resume" in cli("train", "run_dir=run", "reward=sensor", fails=True)["error"]

    (copy,) = cli("export", "policy=run", "out=shipped/policy.onnx")["classifiers"]
    code = (
        "import sys, robot_rl.cli.deploy; from robot_rl.jobs import rewards; from robot_rl.settings import loading;"
        f"rewards.check_reward(loading.load_config(['camera.size=16', 'reward=classifier', 'reward.path={copy}']));"
        "assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True, timeout=60)

    # The exported file alone is enough.
    (tmp_path / "shipped/policy.onnx").rename(tmp_path / "alone.onnx")
    for folder in ("run", "shipped"):
        shutil.rmtree(tmp_path / folder)
    assert cli("eval", "policy=alone.onnx", "episodes=1", "reward.frames=100")["successes"] == 0


def scored(labels, scores):
    labels = np.array(labels, np.int8)
    return Scored(Labelled("", np.empty(0), labels, labels < 0), np.array(scores, np.float32))


def test_the_threshold_keeps_clear_of_every_failure_if_it_can():
    success = scored([0, 0, 1, 1, 1, 1], [-5, 1, 2, 9, 10, 11])
    assert choose_threshold([success, scored([0] * 4, [0, 3, 0, 0])], 3) == 7
    glitch = [success, scored([0] * 5, [0, 15, 1, 1, 0])]
    assert choose_threshold(glitch, 3) == 6
    result = measure(glitch, 6, 3)
    assert (result["precision"], result["recall"], result["held_out"]["false_successes"]) == (0.75, 0.75, 0)


def test_too_few_successes_are_refused():
    with pytest.raises(DataError, match="there are 3"):
        split([scored([0, 1], [0, 0]).episode for _ in range(3)], 0)


def test_collecting_goes_on_after_the_success(cli, tmp_path):
    assert (
        "there are 1" in cli("classifier", "task=reach", "camera.size=16", "episodes=1", "out=c", fails=True)["error"]
    )
    (stored,) = EpisodeStore(tmp_path / "c.episodes").episodes()
    extras = stored.load().extras
    assert extras["labels"].tolist() == extras["sensor"].tolist()
    assert extras["labels"].sum() >= 10
    assert not extras["labels"][0]


def test_the_button_labels_the_frames_after_it(lockstep, tmp_path):
    never = ["task=reach", "camera.size=16", "reward=pose", "reward.goal.position=[0,0,1]"]
    (actor, robot), store = lockstep(*never, demonstrate=True), EpisodeStore(tmp_path)
    command, steps = robot.command, []

    def command_and_press(*commands):
        steps.append(command(*commands))
        if len(steps) == 10:
            actor.requests.request("success")

    robot.command = command_and_press
    collect(actor, store, 1, for_collecting(load_config(never)), wander=False)
    (labelled,) = label_episodes(store.episodes(), [], SPEC.cameras, backward=False)
    assert labelled.labels.tolist() == [0] * 3 + [-1] * 7 + [1] * 15
