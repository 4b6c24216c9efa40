"""The figures of a benchmark's report."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import NDArray

from robot_rl.bench import aggregates
from robot_rl.bench.results import TARGET_PERCENT, Result
from robot_rl.bench.study import MEASURES, Comparison, Estimate, Study

_COLUMNS = 3
_BAND_RESAMPLES = 2000


def learning_curves(study: Study) -> Figure:
    """For each task, the snapshots' success and the operator's work so far."""
    figure, grid = _figure(len(study.tasks), 2, (5, 3.2), sharex="row")
    for task, (success, takeovers) in zip(study.tasks, grid, strict=True):
        for agent in study.agents_on([task]):
            runs, colour = study.runs(task, agent), _colour(study, agent)
            _draw_curves(success, list(map(_success_curve, runs)), colour)
            _draw_curves(takeovers, list(map(_takeover_curve, runs)), colour)
        success.axhline(TARGET_PERCENT, color="grey", linewidth=0.8, linestyle=":")
        success.set(title=_plain(task), xlabel="robot-minutes", ylabel="success alone, %", ylim=(-3, 103))
        takeovers.set(title=_plain(task), xlabel="robot-minutes", ylabel="steps taken over so far", ylim=(0, None))
        success.set_xlim(0, None)
    _add_legend(figure, study)
    return figure


def means(study: Study) -> Figure:
    """The interquartile means with their intervals."""
    counts = [len(study.agents_on(tasks)) for _, tasks in study.scopes]
    figure, grid = _figure(len(counts), len(MEASURES), (3.6, 1.1 + 0.35 * max(counts)), sharey="row")
    for (title, tasks), row in zip(study.scopes, grid, strict=True):
        agents = study.agents_on(tasks)
        for (measure, label), axes in zip(MEASURES.items(), row, strict=True):
            estimates = [study.estimate(measure, tasks, agent) for agent in agents]
            _draw_estimates(axes, agents, estimates, [_colour(study, agent) for agent in agents])
            axes.set(xlabel=label, xlim=(0, 103 if measure == "final_success" else None))
        row[0].set_title(_plain(title), loc="left")
    return figure


def profiles(study: Study) -> Figure:
    """The share of runs that have reached 95% by each robot-minute, as far as the agent's budget goes."""
    count = len(study.scopes)
    figure, grid = _figure(math.ceil(count / _COLUMNS), min(count, _COLUMNS), (5, 3.4))
    for (title, tasks), axes in zip(study.scopes, grid.flat, strict=False):
        for agent in study.agents_on(tasks):
            strata, colour = [study.minutes(task, agent) for task in tasks], _colour(study, agent)
            budget = study.budget(tasks, [agent])
            limits = np.unique(np.minimum(np.concatenate([[0, budget], *strata]), budget))
            share = partial(aggregates.profile, limits=limits)
            axes.step(limits, 100 * share(strata), where="post", color=colour, linewidth=2)
            low, high = 100 * aggregates.bootstrap(share, strata, resamples=_BAND_RESAMPLES)
            axes.fill_between(limits, low, high, step="post", color=colour, alpha=0.15, linewidth=0)
        axes.set(title=_plain(title), xlabel="robot-minutes", ylabel="runs that reached 95%, %")
        axes.set(xlim=(0, None), ylim=(-3, 103))
    for axes in grid.flat[count:]:
        axes.remove()
    _add_legend(figure, study)
    return figure


def improvements(study: Study, comparisons: Sequence[Comparison]) -> Figure:
    """The probability of improvement, for each pair."""
    figure, ((axes,),) = _figure(1, 1, (7, 1.1 + 0.35 * len(comparisons)))
    names = [f"{each.first} before {each.second}" for each in comparisons]
    colours = [_colour(study, each.first) for each in comparisons]
    _draw_estimates(axes, names, [each.improvement for each in comparisons], colours)
    axes.axvline(0.5, color="grey", linewidth=0.8, linestyle=":")
    axes.set(xlabel="probability of reaching 95% first", xlim=(-0.03, 1.03))
    return figure


def _success_curve(run: Result) -> tuple[NDArray, NDArray]:
    minutes = [each.robot_seconds / 60 for each in run.snapshots]
    return np.array(minutes), np.array([100 * each.successes / each.trials for each in run.snapshots])


def _takeover_curve(run: Result) -> tuple[NDArray, NDArray]:
    return np.array([0, *run.episodes.robot_seconds]) / 60, np.cumsum([0, *run.episodes.takeover_steps])


def _draw_curves(axes: Axes, curves: Sequence[tuple[NDArray, NDArray]], colour: Any) -> None:
    """Each seed thin, and their interquartile mean thick. In that, a run that has ended keeps its last value."""
    for curve in curves:
        axes.plot(*curve, color=colour, linewidth=0.6, alpha=0.4)
    minutes = np.linspace(0, max(times[-1] for times, _ in curves), 200)
    by_seed = np.stack([np.interp(minutes, *curve) for curve in curves], axis=-1)
    axes.plot(minutes, aggregates.interquartile_mean([by_seed]), color=colour, linewidth=2.2)


def _draw_estimates(axes: Axes, names: Sequence[str], estimates: Sequence[Estimate], colours: Sequence[Any]) -> None:
    """An arrowhead marks a lower bound."""
    for row, (estimate, colour) in enumerate(zip(estimates, colours, strict=True)):
        if estimate.interval:
            low, high = estimate.interval
            axes.plot([low.value, high.value], [row, row], color=colour, linewidth=7, alpha=0.35, solid_capstyle="butt")
            if high.at_least:
                axes.plot(high.value, row, ">", color=colour, alpha=0.35, markersize=10)
        axes.plot(estimate.point.value, row, ">" if estimate.point.at_least else "o", color=colour, clip_on=False)
    axes.set_yticks(range(len(names)), list(map(_plain, names)))
    axes.set_ylim(len(names) - 0.4, -0.6)


def _figure(rows: int, columns: int, panel: tuple[float, float], **sharing: Any) -> tuple[Figure, NDArray]:
    figure = Figure(figsize=(columns * panel[0], rows * panel[1] + 0.3), layout="constrained")
    grid = figure.subplots(rows, columns, squeeze=False, **sharing)
    for axes in grid.flat:
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
    return figure, grid


def _add_legend(figure: Figure, study: Study) -> None:
    lines = [Line2D([], [], color=_colour(study, agent), linewidth=2.2) for agent in study.agents]
    labels = [f" {_plain(agent)}" for agent in study.agents]  # one that starts with an underscore would be hidden
    figure.legend(lines, labels, loc="outside lower center", ncols=min(len(lines), 4), frameon=False)


def _colour(study: Study, agent: str) -> Any:
    """Ten strong colours, then their pale twins."""
    index = study.agents.index(agent) % 20
    return colormaps["tab20"](2 * (index % 10) + index // 10)


def _plain(name: str) -> str:
    """Matplotlib would read what stands between dollar signs as a formula."""
    return name.replace("$", r"\$")
