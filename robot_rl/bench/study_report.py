"""Writes a benchmark's report: one Markdown page, and its figures."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from robot_rl.bench import study_figures
from robot_rl.bench.results import Result
from robot_rl.bench.study import MEASURES, Comparison, Estimate, Number, Study
from robot_rl.evaluation.sequential import Design

_INTRODUCTION = """# Benchmark report

Figures are interquartile means over seeds, with 95% stratified bootstrap intervals in brackets. With fewer than five
seeds those are too narrow. `>` marks a lower bound: a run that did not reach 95% counts with its whole budget."""


def write_report(studies: Sequence[Study], design: Design, against: str | None, out: Path) -> dict[str, Any]:
    """Write `report.md` and its figures into `out`, and return the sequential test's verdicts."""
    out.mkdir(parents=True, exist_ok=True)
    blocks, verdicts = [_INTRODUCTION], []
    for study in studies:
        comparisons = study.comparisons(design, against)
        blocks += _section(study, comparisons, design, out)
        verdicts += [
            {"seed_kind": study.kind, "agents": [each.first, each.second], "verdict": _verdict(study, each)}
            for each in comparisons
        ]
    (out / "report.md").write_text("\n\n".join(blocks) + "\n", encoding="utf-8")
    return {"report": str(out / "report.md"), "comparisons": verdicts}


def _section(study: Study, comparisons: Sequence[Comparison], design: Design, out: Path) -> list[str]:
    def image(name: str, title: str, figure: Figure) -> str:
        figure.savefig(out / f"{study.kind}-{name}.png", dpi=110)
        return f"![{title}]({study.kind}-{name}.png)"

    blocks = [
        f"## {study.kind.capitalize()} seeds",
        _table(["Task", "Agent", "Runs", "Reached 95%", *MEASURES.values()], _mean_rows(study)),
        image("means", "Interquartile means", study_figures.means(study)),
        "### Learning curves",
        "Thin lines are seeds. In their thick interquartile mean, a run that has ended keeps its last value. "
        "A snapshot's trials stop once it cannot score 95%, so low scores are rough.",
        image("curves", "Learning curves", study_figures.learning_curves(study)),
        "### Performance profiles",
        image("profiles", "Performance profiles", study_figures.profiles(study)),
    ]
    if comparisons:
        rows = [
            [each.first, each.second, ", ".join(each.tasks), _estimate(each.improvement, 2), _verdict(study, each)]
            for each in comparisons
        ]
        blocks += [
            "### Which agent reaches 95% sooner",
            f"The sequential test looks after every {design.group} seeds, at most {design.looks} times. The chance "
            f"of any false decision in this table, over all looks, is at most {100 * design.alpha:g}%.",
            _table(["Agent", "Other", "Tasks", "Probability of improvement", "Sequential test"], rows),
            image("improvement", "Probability of improvement", study_figures.improvements(study, comparisons)),
        ]
    if gym_results := [each for each in study.results if each.final.successes_at_last_step is not None]:
        header = ["Task", "Agent", "Seed", "Demos", "Steps", "Success at any step", "Success at the last step"]
        blocks += ["### Gymnasium tasks, by steps", _table(header, map(_steps_row, gym_results))]
    header = ["Task", "Agent", "Seed", "Minutes to 95%", "Human-minutes", "Last takeover, minute"]
    header += ["Final score", "at minute", "Cycle, s", "CPU-minutes", "Commit"]
    return [*blocks, "### Runs", _table(header, map(_run_row, study.results))]


def _mean_rows(study: Study) -> Iterable[list[str]]:
    for title, tasks in study.scopes:
        for agent in study.agents_on(tasks):
            runs = [each for task in tasks for each in study.runs(task, agent)]
            means = [
                _estimate(study.estimate(measure, tasks, agent), 1 if measure == "final_success" else 2)
                for measure in MEASURES
            ]
            yield [title, agent, str(len(runs)), str(sum(each.reached for each in runs)), *means]


def _steps_row(run: Result) -> list[str]:
    final = run.final
    scores = [f"{count} of {final.trials}" for count in (final.successes, final.successes_at_last_step)]
    if run.config["task"]["gym"]["success_at"] == "last":
        scores[0] = "not scored"
    return [run.task, run.agent, str(run.seed), str(run.demos["episodes"]), f"{sum(run.episodes.steps):,}", *scores]


def _run_row(run: Result) -> list[str]:
    return [
        run.task,
        run.agent,
        str(run.seed),
        *(_number(Number(value, not run.reached), 2) for value in (run.minutes_to_95, run.human_minutes)),
        "none" if run.last_takeover_minute is None else f"{run.last_takeover_minute:.2f}",
        str(run.final),
        f"{run.snapshots[-1].robot_seconds / 60:.2f}",
        "none" if run.final.cycle_seconds is None else f"{run.final.cycle_seconds:.2f}",
        f"{sum(run.cpu_seconds.values()) / 60:.1f}",
        ", ".join(dict.fromkeys(commit or "unknown" for commit in (*run.earlier_commits, run.commit))),
    ]


def _verdict(study: Study, comparison: Comparison) -> str:
    outcome, seeds, pair = comparison.verdict.outcome, comparison.verdict.seeds, (comparison.first, comparison.second)
    if outcome == "no_difference_found":
        return f"no difference found in {seeds} seeds"
    if outcome != "open":
        return f"decided after {seeds} seeds: {pair[outcome == 'second_lower']} is sooner"
    missing = seeds - min(len(study.runs(task, agent)) for task in comparison.tasks for agent in pair)
    return f"add {missing} seed{'s' if missing > 1 else ''}, to {seeds} for each agent and task"


def _estimate(estimate: Estimate, digits: int) -> str:
    ends = " to ".join(_number(end, digits) for end in estimate.interval or ())
    return _number(estimate.point, digits) + (f" ({ends})" if ends else "")


def _number(number: Number, digits: int) -> str:
    return f"{'> ' if number.at_least else ''}{number.value:.{digits}f}"


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(map(_escape, row))} |" for row in (header, ["---"] * len(header), *rows))


def _escape(text: str) -> str:
    """Names come from users' files, and must not become markup. An underscore inside a word never does."""
    return re.sub(r"[\\`*\[\]<|&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(text.split()))
