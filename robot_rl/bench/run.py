"""Carries one benchmark run from wherever it stands to its result file."""

from collections.abc import Callable
from pathlib import Path

from robot_rl.bench.demos import provide_demos
from robot_rl.bench.plan import FINISHED, BenchRun, digest, portable
from robot_rl.bench.results import Episodes, Result, first_reliable, seed_kind
from robot_rl.bench.scores import Scorer
from robot_rl.core.signals import check_quit
from robot_rl.evaluation import tally
from robot_rl.jobs.learners import build_learner
from robot_rl.jobs.links import LocalLink
from robot_rl.jobs.run_setup import open_run
from robot_rl.jobs.runner import lockstep_actor
from robot_rl.jobs.training import Training
from robot_rl.runs.run_folder import RunFolder


def carry_out(run: BenchRun, root: Path, quit_requested: Callable[[], bool]) -> Result:
    """Train in a folder under `root`, score, and write the result. A signal saves, and raises `Quit`."""
    config, folder = run.config, _find_folder(run, root)
    # The result names the config as it was planned, by which a later call knows it.
    with open_run(folder.path, config, keeps_copies=False) as opened:
        provide_demos(run, root, folder.demos.folder, quit_requested)
        scorer = Scorer(config, folder, quit_requested)

        def enough() -> bool:
            reached = scorer.catch_up(stop_when_reached=run.until == "reached")
            return reached or (bool(scorer.snapshots) and not run.needs_episodes)

        try:
            if not enough():
                _train(run, folder, opened.id, quit_requested, enough)
            check_quit(quit_requested)
            enough()  # the snapshot at the end of the budget
            result = _summarise(run, folder, scorer)
        finally:
            scorer.save()
        result.write(run.result_path)
        result.write(folder.path / FINISHED)
        return result


def _find_folder(run: BenchRun, root: Path) -> RunFolder:
    """Only the same config, for the same `out`, resumes a folder. Deleting a result asks for a new run."""
    return RunFolder(next(path for path in run.folders(root) if not (path / FINISHED).exists()))


def _train(
    run: BenchRun, folder: RunFolder, run_id: str, quit_requested: Callable[[], bool], enough: Callable[[], bool]
) -> None:
    config = run.config
    with lockstep_actor(config, quit_requested) as actor:
        learner = build_learner(config, folder.learner)
        try:
            Training(config, folder, run_id, actor, LocalLink(learner), enough).run()
        finally:
            learner.save()


def _summarise(run: BenchRun, folder: RunFolder, scorer: Scorer) -> Result:
    config, final, reliable = run.config, scorer.final(), first_reliable(scorer.snapshots)
    if not run.needs_episodes and scorer.snapshots[0].passed:  # every later snapshot would be the same
        reliable = scorer.snapshots[0]
    budget = config.stop.robot_minutes
    assert budget  # checked when planned
    infos, demos = [each.info for each in folder.episodes.episodes()], folder.demos.episodes()
    before = [info for info in infos if not reliable or round(info.robot_seconds, 3) <= reliable.robot_seconds]
    *earlier, start = folder.starts()
    return Result(
        task=run.task,
        agent=run.agent,
        seed=config.seed,
        seed_kind=seed_kind(config.seed),
        until=run.until,
        reached=reliable is not None,
        minutes_to_95=round(reliable.robot_seconds / 60, 3) if reliable else budget,
        **tally.human_time(before),
        final=final,
        budget_minutes=budget,
        robot_minutes=round(max((info.robot_seconds for info in infos), default=0) / 60, 3),
        updates=max(folder.saved_updates(), scorer.snapshots[-1].updates),
        cpu_seconds={part: round(seconds, 1) for part, seconds in scorer.cpu_seconds.items()},
        demos={
            "episodes": len(demos),
            "steps": sum(each.info.steps for each in demos),
            "id": digest(*(each.id for each in demos)),
            **({"given": run.demos} if run.demos else {}),
        },
        snapshots=scorer.snapshots,
        episodes=Episodes(
            robot_seconds=[round(info.robot_seconds, 1) for info in infos],
            steps=[info.steps for info in infos],
            takeover_steps=[info.takeover_steps for info in infos],
            successes="".join(str(int(info.success)) for info in infos),
        ),
        run_folder=folder.path.name,
        commit=start["commit"],
        earlier_commits=[each["commit"] for each in earlier],
        versions=start["versions"],
        config=portable(config.model_dump(mode="json")),
    )
