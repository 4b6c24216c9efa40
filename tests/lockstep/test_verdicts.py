"""Verdicts and crops on stored episodes, without a browser."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from helpers import SPEC, numbered_episode
from stored_episodes import MARKUP, pixels, with_video

from robot_rl.console import playback
from robot_rl.console.library import Library
from robot_rl.core.errors import DataError
from robot_rl.data.episodes import EpisodeStore
from robot_rl.processes.console_host import episode_stores
from robot_rl.runs.run_folder import RunFolder


@pytest.fixture
def store(tmp_path):
    return EpisodeStore(tmp_path / "episodes")


def test_any_sequence_of_verdicts_leaves_one_row_and_changes_no_file(store):
    library, rng = Library({"episodes": store}), np.random.default_rng(0)
    current = store.add(with_video(numbered_episode(ending="success"))).id
    ending, kept, files = "success", True, {}
    library.note(current, MARKUP)
    for _ in range(30):
        verdict = rng.choice(["discard", "failure" if ending == "success" else "success"]) if kept else "restore"
        current = library.judge(current, verdict)
        ending, kept = verdict if verdict in ("success", "failure") else ending, verdict != "discard"
        (row,) = library.listing()["episodes"]
        assert (row["id"], row["ending"], row["discarded"], row["note"]) == (current, ending, not kept, MARKUP)
        assert [each.id for each in store.episodes()] == [current] * kept
        if kept:
            episode = store.episodes()[0].load_with_videos(required=True)
            assert episode.rewards.tolist() == [0] * 9 + [ending == "success"]
            assert bool(store.false_successes()) == (ending == "failure")
        for path in store.paths():
            assert files.setdefault(path, path.read_bytes()) == path.read_bytes()


def test_verdicts_that_do_not_apply_are_refused_and_a_failed_demo_is_left_out(store):
    library, demo = Library({"demos": store}), store.add(numbered_episode(ending="success", purpose="demo")).id
    for episode_id, verdict in (("../x", "discard"), (demo, "success"), (demo, "restore")):
        with pytest.raises(DataError):
            library.judge(episode_id, verdict)
    assert not store.marks()
    library.judge(demo, "failure")
    assert not store.episodes()
    with pytest.raises(DataError, match="marked since"):  # from a second page
        library.judge(demo, "discard")


def test_a_resumed_run_learns_from_the_verdicts(tiny_run, tmp_path, cli):
    run = RunFolder(shutil.copytree(tiny_run, tmp_path / "run"))
    library, first, demo = Library(episode_stores(run.path)), run.episodes.episodes()[0], run.demos.episodes()[0]
    revised = library.judge(first.id, "failure" if first.info.success else "success")
    library.judge(demo.id, "discard")
    minutes = run.attempts()[-1].robot_seconds / 60 + 0.01
    cli("train", "run_dir=run", f"stop.robot_minutes={minutes}", "eval_episodes=0")
    learned = {each.id for each in EpisodeStore(run.learner / "episodes").episodes()}
    assert learned == {each.id for each in run.demos.episodes() + run.episodes.episodes()}
    assert learned & {first.id, demo.id, revised} == {revised}
    assert [each.info.index for each in run.episodes.episodes()].count(first.info.index) == 1


def test_without_video_a_crop_is_cut_from_the_view_and_must_lie_within_it():
    episode = numbered_episode()
    episode.observations["wrist_1"][3, :, 8:] = 255
    cropped = {name: view.model_copy(update={"crop": (0.5, 0, 1, 1)}) for name, view in SPEC.cameras.items()}
    episode = replace(
        episode, info=episode.info.model_copy(update={"spec": SPEC.model_copy(update={"cameras": cropped})})
    )
    assert (pixels(playback.picture(episode, "wrist_1", 3, False, (0.75, 0, 1, 1))[0]) == 255).all()
    assert (pixels(playback.picture(episode, "wrist_1", 3, False, (0.5, 0, 0.75, 1))[0]) == 3).all()
    for step, crop in ((3, (0.4, 0, 1, 1)), (11, None), (-1, None)):
        with pytest.raises(DataError):
            playback.picture(episode, "wrist_1", step, False, crop)


def test_browse_refuses_what_it_cannot_show(cli, tmp_path):
    assert "holds no episodes" in cli("browse", f"path={tmp_path}", fails=True)["error"]
    assert "does not exist" in cli("browse", "path=nowhere", fails=True)["error"]
    assert "takes only" in cli("browse", "path=.", "seed=1", fails=True)["error"]
