"""`robot-rl report`, on made-up result files."""

import json
import subprocess
import sys

import pytest

from robot_rl.bench.results import Result, seed_kind
from robot_rl.bench.study import Number, load_studies
from robot_rl.cli import report
from robot_rl.core.errors import RobotRLError
from robot_rl.evaluation.sequential import Design


def write(folder, agent, minutes, task="peg", first_seed=0, budget=12.0, **config):
    """One result for each of `minutes`. None is a run that never got there."""
    for seed, reached_at in enumerate(minutes, first_seed):
        end = reached_at or budget
        seconds = range(0, int(60 * min(end + 1, budget)) + 1, 30)
        successes = [round(min(1, time / 60 / end) ** 2 * (97 if reached_at else 60)) for time in seconds]
        Result(
            task=task,
            agent=agent,
            seed=seed,
            seed_kind=seed_kind(seed),
            until="reached",
            reached=bool(reached_at),
            minutes_to_95=end,
            human_minutes=end / 4,
            last_takeover_minute=end,
            final={"successes": successes[-1], "trials": 100, "cycle_seconds": 2.0, "peak_force": 9.0},
            budget_minutes=budget,
            robot_minutes=seconds[-1] / 60,
            updates=1,
            cpu_seconds={"training": 60},
            demos={},
            snapshots=[
                {"robot_seconds": time, "updates": time, "successes": count, "trials": 100}
                for time, count in zip(seconds, successes, strict=True)
            ],
            episodes={
                "robot_seconds": list(seconds),
                "steps": [100] * len(seconds),
                "takeover_steps": [100 - count for count in successes],
                "successes": "1" * len(seconds),
            },
            run_folder="run",
            commit="abc",
            earlier_commits=[],
            versions={},
            config={"seed": seed, **config},
        ).write(folder / f"{task}-{agent}-{seed}.json")


def test_the_report_needs_no_torch_keeps_censored_runs_and_never_mixes_seeds(tmp_path):
    write(tmp_path, "ours", [1, 2, 3, 4, 5])
    write(tmp_path, "$\\a|<b>$", [6, 8, None, None, None])
    write(tmp_path, "ours", [9], first_seed=100)
    code = (
        "import sys; from robot_rl.cli.main import main; status = main(); "
        "assert not {'torch', 'mujoco'} & set(sys.modules); exit(status)"
    )
    command = [sys.executable, "-c", code, "report", f"path={tmp_path}", f"out={tmp_path}/report"]
    summary = json.loads(subprocess.check_output(command, timeout=60))
    assert [each["verdict"] for each in summary["comparisons"]] == ["decided after 5 seeds: ours is sooner"]
    test, tuning = (tmp_path / "report" / "report.md").read_text().split("## Tuning seeds")
    assert "| peg | ours | 5 | 5 | 3.00 (" in test
    assert r"| peg | \$\\a\|\<b>\$ | 5 | 2 | > 10.67 (" in test
    assert "| 4 | > 12.00 | > 3.00 |" in test
    assert "| peg | ours | 1 | 1 | 9.00 | 2.25 | 97.0 |" in tuning
    assert len(list(tmp_path.glob("report/*.png"))) == 7


def test_a_censored_run_in_the_dropped_quarter_leaves_the_mean_exact(tmp_path):
    write(tmp_path, "a", [1, 2, 3, 4, None])
    estimate = load_studies(tmp_path)[0].estimate("minutes_to_95", ["peg"], "a")
    assert estimate.point == Number(3, at_least=False)
    assert estimate.interval[1].at_least


def test_a_longer_budget_wins_nothing_and_pairs_meet_on_shared_tasks(tmp_path):
    write(tmp_path, "long", [8, 9, 10])
    write(tmp_path, "long", [1, 1, 1], task="reach")
    write(tmp_path, "short", [None] * 3, budget=2.0)
    write(tmp_path, "elsewhere", [5] * 3, task="reach")
    (study,) = load_studies(tmp_path)
    assert len(study.comparisons(Design())) == 2
    (pair,) = study.comparisons(Design(), against="short")
    assert (pair.first, pair.tasks, pair.improvement.point.value) == ("long", ["peg"], 0.5)
    assert (pair.verdict.outcome, pair.verdict.seeds) == ("open", 5)


@pytest.mark.parametrize(
    ("spoil", "argument", "message"),
    [
        (lambda path: write(path.parent, "a", [2], first_seed=1, rate=2), "looks=4", "differ in rate"),
        (lambda path: path.with_name("copy.json").write_text(path.read_text()), "looks=4", "same task, agent and seed"),
        (lambda path: path.write_text(path.read_text()[:99]), "looks=4", "peg-a-0.json: it is damaged"),
        (lambda path: path.write_text("[]"), "looks=4", "not a result of robot-rl bench"),
        (lambda path: path.write_text(path.read_text().replace(": 1,", ": 2,", 1)), "looks=4", "version 2, newer"),
        (lambda path: path.write_text(path.read_text().replace('"test"', '"tuning"')), "looks=4", "not a tuning seed"),
        (lambda path: path.unlink(), "looks=4", "holds no result files"),
        (id, "against=b", "Unknown against 'b'"),
        (id, "alpha=nan", "a number from"),
        (id, "group=2.5", "a whole number from"),
        (id, "seed=1", "Unknown key 'seed'"),
    ],
)
def test_what_cannot_be_reported_is_named(tmp_path, spoil, argument, message):
    write(tmp_path, "a", [1], rate=1)
    spoil(tmp_path / "peg-a-0.json")
    with pytest.raises(RobotRLError, match=message):
        report.run([f"path={tmp_path}", f"out={tmp_path}/report", argument])
