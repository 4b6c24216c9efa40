"""`robot-rl bench`, at a size that learns nothing."""

import json
import re

import numpy as np
import pytest
from helpers import SMALL_AGENT

from robot_rl.bench.locks import try_lock
from robot_rl.bench.plan import plan, portable
from robot_rl.bench.results import Result, Snapshot, fatal_failures, first_reliable
from robot_rl.bench.run import carry_out
from robot_rl.bench.scores import Scorer
from robot_rl.cli import bench, train
from robot_rl.core.errors import ConfigError
from robot_rl.core.signals import Quit
from robot_rl.data.weights import Weights
from robot_rl.jobs.rewards import with_ground_truth
from robot_rl.runs.run_folder import RunFolder

SMALL = [
    *SMALL_AGENT,
    "camera.names=[wrist_1]",
    "demo_episodes=1",
    "eval_episodes=2",
    "task.max_steps=30",
    "stop.robot_minutes=0.1",
    "log.snapshot_seconds=3",
]


def run_bench(folder, *more):
    paths = [f"out={folder}/results", f"run_dir={folder}/runs"]
    return bench.run(["tasks=[reach]", "seeds=[100]", *paths, *SMALL, *more])


@pytest.fixture(scope="module")
def benched(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bench")
    assert run_bench(folder)["trained"] == 1
    return folder


@pytest.fixture
def scored(monkeypatch):
    """Every trial succeeds at once. Lists the versions that were scored."""
    versions = []

    def score(self, weights, **options):
        versions.append(weights.version)
        return {"successes": 2, "episodes": 2, "cycle_seconds": 1.0, "peak_force": 0.0}

    monkeypatch.setattr(Scorer, "_score", score)
    return versions


def test_a_run_that_never_gets_there_leaves_one_small_censored_result(benched):
    (path,) = (benched / "results").iterdir()
    result = Result.read(path)
    assert path.stat().st_size < 6000
    assert '"/' not in path.read_text()
    assert (result.seed_kind, result.reached, result.minutes_to_95) == ("tuning", False, 0.1)
    assert [each.robot_seconds // 3 for each in result.snapshots] == [0, 1, 2]
    # Snapshots stop at the failure that rules them out; the final score does not.
    assert (result.snapshots[0].trials, result.final.trials) == (1, 2)
    assert min(result.cpu_seconds.values()) > 0


def test_scoring_leaves_training_as_it_would_have_been(benched, tmp_path):
    train.run(
        [
            *SMALL,
            "task=reach",
            "seed=100",
            "transport=local",
            "agent.threads=1",
            "eval_episodes=0",
            f"run_dir={tmp_path}",
        ]
    )
    folders = RunFolder(tmp_path), RunFolder(next(benched.glob("runs/reach-*")))
    # An episode's id is a hash of all its content, images included.
    alone, watched = ([each.id for each in folder.episodes.episodes()] for folder in folders)
    assert len(alone) > 1
    assert alone == watched
    np.testing.assert_equal(*(Weights.read(folder.policy)[0].arrays for folder in folders))


def test_a_finished_run_is_skipped_unless_it_was_made_differently(benched):
    assert run_bench(benched)["trained"] == 0
    with pytest.raises(ConfigError, match=r"reach-default-100.json was made with .*agent.discount: .* -> 0.5"):
        run_bench(benched, "agent.discount=0.5")
    with pytest.raises(ConfigError, match="until: reached -> budget"):
        run_bench(benched, "until=budget")


def test_a_run_that_another_holds_is_left_to_it(tmp_path):
    with try_lock(tmp_path / "results" / "reach-default-100.json") as held:
        summary = run_bench(tmp_path)
    assert held
    assert (summary["trained"], summary["unfinished"]) == (0, ["reach-default-100"])


def test_a_run_ends_once_the_answer_is_known_and_a_fixed_policy_is_scored_once(benched, tmp_path, scored):
    (tmp_path / "my agent.yaml").write_text("discount: 0.9\n")
    fixed = [f"agents=[{tmp_path}/my agent.yaml]", "agent.updates_per_step=0.001", "stop.robot_minutes=0.25"]
    run_bench(tmp_path, *fixed, f"run_dir={benched}/shared")
    result = Result.read(tmp_path / "results" / "reach-my agent-100.json")
    assert (result.reached, result.minutes_to_95, len(result.snapshots)) == (True, 0, 3)
    assert result.robot_minutes == pytest.approx(result.snapshots[-1].robot_seconds / 60, abs=1e-3)
    # Later takeovers do not count.
    assert sum(result.episodes.takeover_steps) > 0
    assert (result.human_minutes, result.last_takeover_minute) == (0, None)
    assert len(scored) == 2  # the first snapshot, and the final score
    assert result.demos == Result.read(benched / "results" / "reach-default-100.json").demos


def test_an_interrupted_run_resumes_without_losing_a_snapshot_and_can_go_on_to_the_budget(tmp_path, scored):
    (run,) = plan(["reach"], ["default"], [100], [*SMALL, "stop.robot_minutes=0.2"], "budget", tmp_path / "results")
    with pytest.raises(Quit):  # just after the first episode, before the updates that it earned
        carry_out(run, tmp_path, lambda: any(tmp_path.glob("reach-*/episodes/training-*")))
    assert not run.is_finished()
    result = carry_out(run, tmp_path, lambda: False)
    assert run.is_finished()
    assert len(result.earlier_commits) == 1
    assert result.snapshots[1].robot_seconds == pytest.approx(result.episodes.robot_seconds[0], abs=0.05)
    assert scored[:-1] == [each.updates for each in result.snapshots]
    assert result.reached
    assert result.robot_minutes >= 0.2


def test_the_final_score_counts_collisions_and_gentle_trials_where_the_task_asks(benched, tmp_path, caplog):
    caplog.set_level("INFO")
    brief = ["demo_episodes=0", "agent.demo_share=0", "task.max_steps=3", "stop.robot_minutes=0.005"]
    run_bench(tmp_path, "tasks=[obstacle]", "agents=[rlpd]", "task.force_limit=25", *brief)
    plain, final = (Result.read(next(folder.glob("results/*.json"))).final for folder in (benched, tmp_path))
    assert (plain.collisions, plain.within_force_limit) == (None, None)
    assert (final.collisions, final.within_force_limit) == (0, 2)
    assert "0 of 2, 0 touched an obstacle, 2 kept to the force limit" in caplog.text


def test_a_task_without_successes_is_refused(tmp_path):
    with pytest.raises(ConfigError, match="counts successes"):
        bench.run(["tasks=[pendulum]", f"out={tmp_path}/results", f"run_dir={tmp_path}/runs"])


def test_a_task_without_ground_truth_is_scored_by_its_reward_unless_that_is_learned(tmp_path):
    def planned(*reward):
        two_way = ["task.two_way=true", "reward.backward.kind=gripper", "reward.backward.below=0.5"]
        return plan(["reach_pose"], ["default"], [100], [*reward, *two_way, "task.gripper=true"], "budget", tmp_path)

    (run,) = planned("reward.kind=gripper", "reward.above=0.5")
    assert with_ground_truth(run.config).reward_kind == "gripper"
    with pytest.raises(ConfigError, match="never scores by a learned reward"):
        planned("reward=classifier", f"reward.path={tmp_path}/classifier.safetensors")


def test_minutes_to_95_is_the_first_of_three_in_a_row():
    scores = [(95, 100), (99, 100), (94, 100), (95, 100), (100, 100), (96, 100), (3, 9)]
    snapshots = [Snapshot(robot_seconds=31 * i, updates=i, successes=s, trials=n) for i, (s, n) in enumerate(scores)]
    assert first_reliable(snapshots).robot_seconds == 93
    assert first_reliable(snapshots[:5]) is None
    assert fatal_failures(100) == 6


def test_a_stored_config_holds_no_absolute_path():
    assert json.dumps(portable({"a": {"path": "/home/me/x.xml"}, "b": ["/y/z", "c/d"]})).count("/") == 1


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("seed=1", "write seeds=[1]"),
        ("seeds=[1,1]", "lists '1' twice"),
        ("seeds=[-1]", "A seed is a whole number"),
        ("agents=[]", "empty item"),
        ("agents=[defualt]", "Did you mean 'default'?"),
        ("agnets=[default]", "Did you mean 'agents'?"),
        ("ray=true", "off, local, or the HOST:PORT"),
        ("ray=127.0.0.1:70000", "off, local, or the HOST:PORT"),
        ("until=never", "Choices: budget, reached"),
        ("transport=ros", "always trains in lockstep"),
        ("eval_episodes=0", "cannot be 0"),
        ("stop.robot_minutes=null", "needs a budget"),
        ("run_dir={}/results/runs", "lies in out="),
    ],
)
def test_bad_arguments_are_named_before_anything_is_written(tmp_path, argument, message):
    with pytest.raises(ConfigError, match=re.escape(message)):
        run_bench(tmp_path, argument.format(tmp_path))
    assert not any(tmp_path.iterdir())
