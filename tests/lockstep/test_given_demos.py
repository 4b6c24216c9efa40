"""`demos=` with another tool's files, and `bench` on a Gymnasium task."""

import re

import numpy as np
import pytest
from test_outside import AGENT

from robot_rl.bench import scores
from robot_rl.bench.results import Result
from robot_rl.cli import bench
from robot_rl.core.errors import ConfigError, DataError
from robot_rl.jobs.given_demos import given_demos
from robot_rl.runs.run_folder import RunFolder
from robot_rl.settings.loading import load_config

TASK = """name: slide
max_steps: 6
gym: {id: Recorded-v0, module: test_outside_tasks, success: info.there}
"""
ARRIVES, STOPS_SHORT, RUNS_OUT = [3, 2, 0, 0, 0], [4, 3, 2, 1], [9, 8, 7, 6, 5, 4, 3]


@pytest.fixture
def task(tmp_path):
    (tmp_path / "slide.yaml").write_text(TASK)
    return tmp_path / "slide.yaml"


@pytest.fixture
def archive(tmp_path):
    return write(tmp_path / "demos.npz", ARRIVES, STOPS_SHORT, RUNS_OUT)


def write(path, *tracks):
    targets = [[x, 5] for track in tracks for x in [*track[1:], track[-1]]]
    np.savez(path, state=np.concatenate(tracks)[:, None], action=targets, ends=np.cumsum(list(map(len, tracks))))
    return path


@pytest.fixture
def benchmark(task, archive, tmp_path):
    paths = [f"tasks=[{task}]", f"demos={archive}", f"out={tmp_path}/results", f"run_dir={tmp_path}/runs"]
    small = [key for key in AGENT if "updates_per_step" not in key]  # cloning keeps its own
    return lambda *more: bench.run([*paths, *small, "seeds=[100]", "steps=21", "eval_episodes=2", *more])


def test_a_demo_that_was_stopped_short_has_neither_failed_nor_run_out_of_time(task, archive):
    with given_demos(archive, load_config([f"task={task}"])) as stored:
        demos = [each.load() for each in stored]
    assert [(each.info.ending, each.info.steps) for each in demos] == [("success", 2), ("unknown", 3), ("timeout", 6)]
    assert [each.rewards.sum() for each in demos] == [1, 0, 0]
    assert demos[0].actions.tolist() == [[-0.5, 0], [-1, 0]]
    assert not stored[0].path.exists()


def test_one_command_takes_an_archive_to_a_scored_policy_and_resumes(cli, task, archive, tmp_path):
    command = ["train", f"task={task}", f"demos={archive}", *AGENT, "eval_episodes=2", "run_dir=run"]
    for minutes in (0.01, 0.02):
        assert cli(*command, f"stop.robot_minutes={minutes}")["eval"]["episodes"] == 2
        assert len(RunFolder(tmp_path / "run").demos.episodes()) == 3


def test_a_set_without_outcomes_or_a_damaged_one_is_refused_before_a_run_is_made(cli, tmp_path):
    np.savez(tmp_path / "arm.npz", state=np.zeros((3, 3)), action=np.zeros((3, 2)))
    error = cli("train", "task=pendulum", "demos=arm.npz", "run_dir=run", fails=True)["error"]
    assert "no array 'ends'" in error
    np.savez(tmp_path / "arm.npz", state=np.zeros((3, 3)), action=np.zeros((3, 1)), ends=[3])
    assert "has no rewards" in cli("train", "task=pendulum", "demos=arm.npz", "run_dir=run", fails=True)["error"]
    assert not (tmp_path / "run").exists()


def test_an_episode_file_that_begins_like_a_pickle_is_not_imported(task, tmp_path):
    (path := tmp_path / "demo-000000-0.safetensors").write_bytes(b"\x80\x04" + bytes(6))
    with pytest.raises(DataError) as refusal, given_demos(path, load_config([f"task={task}"])):
        pass
    assert "pickle" not in str(refusal.value).replace(str(path), "")


def test_a_budget_of_steps_is_spent_on_the_given_demos_and_cloning_spends_none(benchmark, cli, tmp_path):
    arguments = ["agents=[default,bc]", "until=budget"]
    assert benchmark(*arguments)["trained"] == 2
    learner, clone = (Result.read(tmp_path / "results" / f"slide-{name}-100.json") for name in ("default", "bc"))
    assert (sum(learner.episodes.steps), sum(clone.episodes.steps)) == (21, 0)
    assert learner.demos == clone.demos
    assert learner.demos["episodes"] == 3
    assert benchmark(*arguments)["trained"] == 0
    with pytest.raises(ConfigError, match=r"another config \(demos: "):
        benchmark(*arguments, f"demos={write(tmp_path / 'other.npz', ARRIVES, ARRIVES[1:], RUNS_OUT)}")
    cli("report", "path=results", "out=report")
    assert re.search(
        r"\| default \| 100 \| 3 \| 21 \| . of 2 \| . of 2 \|", (tmp_path / "report/report.md").read_text()
    )


def test_a_policy_that_passes_its_goal_scores_only_at_the_first_step(benchmark, monkeypatch, tmp_path):
    monkeypatch.setattr(scores.TorchPolicy, "act", lambda self, observation: np.float32([-0.5, 0]))
    benchmark("agent.updates_per_step=0", "task.max_steps=12")
    result = Result.read(tmp_path / "results" / "slide-default-100.json")
    assert (result.final.successes, result.final.successes_at_last_step) == (2, 0)
    assert (result.reached, result.minutes_to_95) == (True, 0)


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("steps=3k", "a whole number from 1"),
        ("steps=0", "a whole number from 1"),
        ("stop.robot_minutes=1", "both budgets"),
        ("tasks=[reach]", "steps= is for Gymnasium tasks"),
        ("tasks=[pusht,robosuite_lift]", "demos= are of one task"),
    ],
)
def test_a_bad_budget_or_set_is_named_before_anything_is_written(benchmark, tmp_path, argument, message):
    with pytest.raises(ConfigError, match=message):
        benchmark(argument)
    assert not (tmp_path / "runs").exists()
