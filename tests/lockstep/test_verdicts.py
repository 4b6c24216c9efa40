"""Verdicts and crops on stored episodes, without a browser."""

import errno
import os
import shlex
import shutil
from dataclasses import replace

import numpy as np
import pytest
from helpers import SPEC, numbered_episode
from stored_episodes import MARKUP, pixels, with_video

from robot_rl.console import playback
from robot_rl.console.library import Library
from robot_rl.core.errors import DataError, RobotError
from robot_rl.data.episodes import EpisodeStore
from robot_rl.jobs.recording import record_demos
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


@pytest.mark.parametrize("verdicts", [["discard"], ["success"], ["discard", "restore"], ["failure", "revert"]])
def test_a_repeated_verdict_changes_nothing(store, verdicts):
    library, current = Library({"episodes": store}), store.add(numbered_episode()).id
    for verdict in verdicts:
        named, current = current, library.judge(current, verdict)
        before = store.marks(), store.paths()
        assert library.judge(named, verdict) == current
        assert (store.marks(), store.paths()) == before


def test_verdicts_on_a_time_out_can_be_undone(store):
    library, current = Library({"episodes": store}), store.add(numbered_episode()).id
    key = library.listing()["episodes"][0]["key"]
    for verdict in ("success", "failure", "revert"):
        current = library.judge(current, verdict)
    (stored,), (row,) = store.episodes(), library.listing()["episodes"]
    assert (stored.info.ending, stored.info.terminal, stored.info.by_operator) == ("timeout", False, False)
    assert (stored.load().rewards.sum(), store.false_successes(), row["key"]) == (0, [], key)
    with pytest.raises(DataError, match="as it was recorded"):
        library.judge(current, "revert")


def test_a_verdict_is_applied_whole_beside_an_unreadable_file_and_not_at_all_on_a_full_disk(store, monkeypatch):
    library, first = Library({"episodes": store}), store.add(with_video(numbered_episode(ending="success"))).id
    (store.folder / "other.safetensors").write_bytes(b"no")
    current = library.judge(library.judge(first, "failure"), "success")
    assert [(row["id"], row["ending"]) for row in library.listing()["episodes"]] == [(current, "success")]

    def fill_up_at_the_marks(descriptor):
        if os.path.samestat(os.fstat(descriptor), (store.folder / "marks.jsonl").stat()):
            raise OSError(errno.ENOSPC, "No space left on device")

    before = {path: path.read_bytes() for path in store.folder.iterdir()}
    monkeypatch.setattr(os, "fsync", fill_up_at_the_marks)
    with pytest.raises(OSError, match="No space"):
        library.judge(current, "failure")
    assert {path: path.read_bytes() for path in store.folder.iterdir()} == before


def test_a_file_that_is_cut_short_is_flagged_and_can_be_discarded(store):
    library, stored = Library({"episodes": store}), store.add(numbered_episode())
    assert not library.listing()["damaged"]
    os.truncate(stored.path, stored.path.stat().st_size // 2)
    (row,), (damage,) = library.listing().values()
    assert row["damage"] == damage
    assert f"{stored.path}: it is damaged or cut short" in damage
    library.judge(stored.id, "discard")
    assert not store.episodes()


def test_the_command_for_a_crop_works_without_video_and_keeps_the_notes(store, cli, tmp_path):
    episode, crop = numbered_episode(), (0.25, 0.0, 0.75, 0.5)
    episode.observations["wrist_1"][3, :, 8:] = 255
    library, first = Library({"episodes": store}), store.add(episode).id
    library.note(first, MARKUP)
    library.judge(first, "success")
    command = playback.recrop_command(store.folder, playback.crop_keys(SPEC, {"wrist_1": crop}))
    new = Library({"new": (out := EpisodeStore(tmp_path / "episodes_crop1"))})
    assert cli(*shlex.split(command)[1:])["out"] == str(out.folder)
    assert "'wrist_1' was cut from the old view" in cli.log
    shown = pixels(playback.picture(episode, "wrist_1", 3, False, crop)[0])
    assert np.array_equal(out.episodes()[0].load().observations["wrist_1"][3], shown)
    assert [row["note"] for row in new.listing()["episodes"]] == [MARKUP]
    assert "episodes_crop2" in playback.recrop_command(store.folder, "")


def test_in_a_recording_verdicts_hit_the_episode_that_they_name_and_the_counts_follow(lockstep, store):
    actor, robot = lockstep("task=reach", "teleop=none", "camera=none", "reward=button")
    requests, status, progress, seen = actor.requests, actor.status, actor.progress, {}
    actor.demos_need_push = False

    def note(name):
        last = requests.review.last
        seen[name] = last.index, last.ending, last.reward, [info.ending for info in progress.history], progress.text

    def fail_the_last_twice():
        assert "Demo 0 was marked a success after only 0.4 s" in progress.warnings[0]
        assert "Demo 0" in Library({"demos": store}).listing()["episodes"][0]["doubt"]
        assert requests.judge("failure", 0) == requests.judge("failure", 0) == "Episode 0 is a failure."

    def too_late():
        note("discarded")
        with pytest.raises(RobotError, match="Episode 0 is over"):
            requests.judge("discard", 0)

    events = {
        (0, 3): lambda: requests.judge("success", 0),
        (1, 2): fail_the_last_twice,
        (1, 4): lambda: (note("failed"), seen.update(warnings=progress.warnings)),
        (1, 11): lambda: requests.judge("success", 1),
        (2, 2): lambda: requests.judge("discard", 1),
        (2, 4): too_late,
        (2, 11): lambda: requests.judge("success", 2),
        (3, 11): lambda: requests.judge("success", 3),
    }
    command = robot.command
    robot.command = lambda *given: (events.get((status.attempt.index, status.attempt.steps), bool)(), command(*given))
    assert record_demos(actor, store, 2, 0) == {"episodes": 2, "steps": 24}
    assert [stored.info.index for stored in store.episodes()] == [2, 3]
    assert [mark["mark"] for mark in store.marks()] == ["false_success", "discard"]
    assert seen["failed"] == (0, "failure", 0, ["failure"], "0 of 2 recorded")
    assert seen["discarded"] == (1, "discard", 0, ["failure"], "0 of 2 recorded")
    assert seen["warnings"] == progress.warnings == []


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
