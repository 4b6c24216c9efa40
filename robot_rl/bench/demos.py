"""One set of demonstrations for each task and seed, which all agents of a benchmark share."""

import logging
import shutil
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from robot_rl.bench.locks import try_lock
from robot_rl.bench.plan import BenchRun, digest
from robot_rl.core import signals
from robot_rl.core.errors import RobotRLError
from robot_rl.core.signals import check_quit
from robot_rl.data.episodes import EpisodeStore
from robot_rl.jobs.given_demos import given_demos
from robot_rl.jobs.recording import record_demos
from robot_rl.jobs.runner import lockstep_actor
from robot_rl.runs.given_episodes import copy_episodes
from robot_rl.runs.sources import check_replay_room
from robot_rl.settings.config import Config

_NO_BEARING = {"agent", "stop", "log", "eval_episodes"}
_WAIT_SECONDS = 1800.0
_log = logging.getLogger(__name__)


def provide_demos(run: BenchRun, root: Path, target: Path, quit_requested: Callable[[], bool]) -> None:
    """Copy the shared set under `root` to `target`, recording it first if nobody has."""
    if run.config.demo_episodes and not target.exists():
        shutil.copytree(record_once(run, root, quit_requested), _blank_draft(target)).rename(target)


def with_given_demos(runs: Sequence[BenchRun], path: Path, root: Path) -> list[BenchRun]:
    """Runs of one task that all get the demos at `path`, which become their shared set."""
    with given_demos(path, runs[0].config) as demos:
        for run in runs:
            check_replay_room(demos, run.config)
        name, count = digest(*(each.id for each in demos)), {"demo_episodes": len(demos)}
        runs = [replace(run, demos=name, config=run.config.model_copy(update=count)) for run in runs]
        shared = shared_folder(runs[0], root)
        _make_once(shared, lambda: copy_episodes(demos, EpisodeStore(shared), None, old=False), signals.stop_requested)
    return runs


def shared_folder(run: BenchRun, root: Path) -> Path:
    """Where the run's set is, or will be."""
    if run.demos:
        return root / "demos" / f"{run.task}-given-{run.demos}"
    config = run.config.in_lockstep("simulated").model_dump(mode="json", exclude=_NO_BEARING)
    return root / "demos" / f"{run.task}-{run.config.seed}-{digest(config)}"


def record_once(run: BenchRun, root: Path, quit_requested: Callable[[], bool]) -> Path:
    """The shared folder, once this process or another has recorded the set."""
    config, shared = run.config.in_lockstep("simulated"), shared_folder(run, root)
    _make_once(shared, lambda: _record(config, shared, quit_requested), quit_requested)
    return shared


def _make_once(shared: Path, make: Callable[[], None], quit_requested: Callable[[], bool]) -> None:
    deadline = time.monotonic() + _WAIT_SECONDS
    while not shared.exists():
        check_quit(quit_requested)
        if time.monotonic() > deadline:
            raise RobotRLError(f"Another process has been recording {shared} for over {_WAIT_SECONDS:.0f} s.")
        with try_lock(shared) as held:
            if not held:
                time.sleep(0.2)
            elif not shared.exists():
                make()


def _record(config: Config, folder: Path, quit_requested: Callable[[], bool]) -> None:
    _log.info("The simulated operator records %d demonstrations.", config.demo_episodes)
    # Never continued: the arm would start from elsewhere, and the set would not be the seed's own.
    draft = _blank_draft(folder)
    with lockstep_actor(config, quit_requested, demonstrate=True) as actor:
        record_demos(actor, EpisodeStore(draft), config.demo_episodes, config.seed)
    check_quit(quit_requested)
    draft.rename(folder)


def _blank_draft(folder: Path) -> Path:
    """Where a set is put together, so that it appears whole or not at all."""
    draft = folder.with_name(f".{folder.name}.partial")
    shutil.rmtree(draft, ignore_errors=True)
    return draft
