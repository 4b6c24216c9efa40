"""A run survives damage to its episodes, follows its demos' folder, and has one writer."""

import os
import shutil

import pytest
from helpers import TINY, TINY_CONFIG, numbered_episode

from robot_rl.bench.scores import Scorer
from robot_rl.cli import record
from robot_rl.console.library import Library
from robot_rl.core.errors import ConfigError
from robot_rl.data.episodes import EpisodeStore, StoredEpisode
from robot_rl.data.weights import Weights
from robot_rl.jobs import runner
from robot_rl.runs.given_episodes import copy_episodes
from robot_rl.runs.run_folder import RunFolder
from robot_rl.runs.sources import find_demos
from robot_rl.settings.loading import load_config


@pytest.fixture
def run(tiny_run, tmp_path):
    return RunFolder(shutil.copytree(tiny_run, tmp_path / "run"))


@pytest.fixture
def demos(tmp_path):
    store = EpisodeStore(tmp_path / "demos")
    for index in range(4):
        store.add(numbered_episode(index, steps=40, ending="success", purpose="demo", index=index))
    return store


def flip_a_bit(path, position=-1):
    content = bytearray(path.read_bytes())
    content[position] ^= 1
    path.write_bytes(content)


@pytest.mark.parametrize("position", [3, 60, -1], ids=["length", "header", "arrays"])
@pytest.mark.parametrize("folder", ["learner/episodes", "episodes", "demos"])
def test_a_damaged_episode_is_copied_again(run, folder, position):
    path = EpisodeStore(run.path / folder).paths()[0]
    intact = path.read_bytes()
    flip_a_bit(path, position)
    os.close(run.claim())
    assert path.read_bytes() == intact


def test_a_run_resumes_and_names_the_episode_that_has_no_intact_copy(run, cli):
    lost, mended = run.episodes.paths()[0], run.demos.paths()[0]
    for path in (lost, run.learner / "episodes" / lost.name, run.learner / "episodes" / mended.name):
        flip_a_bit(path)
    damaged = lost.read_bytes()
    assert cli("train", "run_dir=run", "eval_episodes=0")["demos"] == 2
    assert f"set aside as {lost.name}.damaged" in cli.log
    assert lost.with_name(f"{lost.name}.damaged").read_bytes() == damaged
    assert (run.learner / "episodes" / mended.name).read_bytes() == mended.read_bytes()


def test_a_second_recording_into_one_folder_is_refused(cli, monkeypatch):
    arguments = ["task=reach", "camera=none", "transport=local", "episodes=1", "out=demos"]
    record_demos = runner.record_demos

    def while_the_first_records(*given):
        monkeypatch.setattr(runner, "record_demos", record_demos)
        with pytest.raises(ConfigError, match="Another process is writing episodes to"):
            record.run(arguments)
        return record_demos(*given)

    monkeypatch.setattr(runner, "record_demos", while_the_first_records)
    assert cli("record", *arguments)["episodes"] == 1
    assert cli("record", *arguments, "episodes=2")["episodes"] == 2


@pytest.mark.parametrize("limit", ["agent.replay_capacity=100", "agent.replay_bytes=100000"])
def test_demos_too_large_for_replay_are_refused_from_their_headers(limit, demos, cli, tmp_path, monkeypatch):
    monkeypatch.delattr(StoredEpisode, "load")
    error = cli("train", *TINY, "transport=local", "demos=demos", "run_dir=run", limit, fails=True)["error"]
    assert "160 steps (164 observations)" in error
    assert f"Raise {limit.partition('=')[0]}," in error
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("old", [False, True], ids=["demos", "data"])
def test_a_run_follows_the_discards_and_restores_in_its_demos_folder(old, demos, tmp_path):
    copies, browser = EpisodeStore(tmp_path / "run" / "demos"), Library({"demos": demos})

    def resume():
        copy_episodes(find_demos(demos.folder, TINY_CONFIG), copies, None, old)
        return sorted(stored.info.index for stored in copies.episodes())

    assert resume() == [0, 1, 2, 3]
    ids = [stored.id for stored in demos.episodes()]
    for episode_id in ids[:3]:
        browser.judge(episode_id, "discard")
    browser.judge(ids[0], "restore")
    assert resume() == [0, 3]
    browser.judge(ids[1], "restore")
    assert resume() == resume() == [0, 1, 3]


def test_a_run_follows_deletions_and_edits_in_the_folder_that_it_is_given_and_in_no_other(demos, tmp_path, caplog):
    copies, more = EpisodeStore(tmp_path / "run" / "demos"), EpisodeStore(tmp_path / "more")
    more.add(numbered_episode(9, ending="success", purpose="demo", index=9))

    def resume(path=demos.folder):
        copy_episodes(find_demos(path, TINY_CONFIG), copies, None, old=False)
        return sorted(stored.info.index for stored in copies.episodes())

    first, second, third, _ = demos.episodes()
    assert resume() == resume(first.path) == [0, 1, 2, 3]
    copies.discard(third.id)  # in the run, which its folder does not undo
    for _ in range(2):
        trashed = first.path.rename(tmp_path / "trashed")
        demos.discard(second.id)
        assert resume() == [3]
        trashed.rename(first.path)
        (demos.folder / "marks.jsonl").unlink()
        assert resume() == resume() == [0, 1, 3]
    demos.folder.rename(tmp_path / "moved")
    assert resume(more.folder) == [0, 1, 3, 9]
    assert "also keeps 3 episodes that are not among those given" in caplog.text


def test_the_learner_forgets_an_episode_that_was_deleted_from_the_run_until_it_is_put_back(run, cli, tmp_path):
    def learned_from():
        cli("train", "run_dir=run", "eval_episodes=0")
        return {path.name for path in EpisodeStore(run.learner / "episodes").paths()}

    paths = [run.demos.paths()[0], run.episodes.paths()[0]]
    names = {path.name for path in paths}
    for path in paths:
        path.rename(tmp_path / path.name)
    assert not names & learned_from()
    assert all(f"{name} was deleted from the run" in cli.log for name in names)
    for path in paths:
        (tmp_path / path.name).rename(path)
    assert names < learned_from()


def test_a_mark_with_a_mistyped_id_is_named(demos, cli):
    name = demos.paths()[0].name
    demos.discard(name)
    assert cli("data", "info", "path=demos")["episodes"] == 4
    assert f"leaves out '{name}', which is no episode there" in cli.log


def test_the_learner_forgets_a_demo_that_was_discarded_in_its_folder_and_counts_a_restored_one_once(run, cli, tmp_path):
    folder = EpisodeStore(shutil.copytree(run.demos.folder, tmp_path / "demos"))
    browser, (first, second) = Library({"demos": folder}), folder.episodes()

    def learned_from():
        cli("train", "run_dir=run", "demos=demos", "eval_episodes=0")
        kept = EpisodeStore(run.learner / "episodes").episodes()
        return sorted(stored.info.index for stored in kept if stored.info.purpose == "demo")

    browser.judge(first.id, "discard")
    assert learned_from() == [second.info.index]
    browser.judge(first.id, "restore")
    assert learned_from() == [first.info.index, second.info.index]


def test_a_benchmark_is_scored_by_ground_truth_and_not_by_its_reward(run, tmp_path):
    (tmp_path / "gullible.py").write_text("def always(seen):\n    return True\n")
    reward = ["reward=function", f"reward.function={tmp_path}/gullible.py:always"]
    config = load_config([*TINY, "transport=local", "task.max_steps=3", *reward])
    score = Scorer(config, run, lambda: False)._score(Weights.read(run.policy)[0])
    assert (score["episodes"], score["successes"]) == (1, 0)
