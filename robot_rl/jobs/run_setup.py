"""Sets up a run's folder, in one way for `train`, `offline`, `learn` and `bench`."""

import logging
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from robot_rl.acting.policies.base_player import BasePlayer
from robot_rl.data.episodes import StoredEpisode
from robot_rl.learning import start
from robot_rl.runs.base_policy.copies import keep_base
from robot_rl.runs.classifier_copies import keep_copies
from robot_rl.runs.given_episodes import copy_episodes
from robot_rl.runs.run_folder import RunFolder
from robot_rl.runs.sources import check_episodes
from robot_rl.settings.config import Config

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class OpenRun:
    """A run that this process holds. Its `config` names the run's own copies of classifiers and of a base policy."""

    folder: RunFolder
    config: Config
    id: str
    lock: int
    """The descriptor that keeps other writers out, which nodes inherit."""

    def copy_in(
        self,
        weights: start.Start | None,
        demos: Sequence[StoredEpisode] = (),
        old: Sequence[StoredEpisode] = (),
        base: BasePlayer | None = None,
    ) -> None:
        """Store what the run starts from. The weights come last, and mark that as done. A signal raises `Quit`."""
        if demos:
            copy_episodes(demos, self.folder.demos, base, old=False)
        if old:
            copy_episodes(old, self.folder.prior, base, old=True)
        self.folder.follow_edits(own_learner=self.config.fleet.key_file is None)
        if weights:
            start.write(self.folder.learner, weights)

    def finish(self, summary: dict[str, Any], started: float) -> dict[str, Any]:
        """Complete the summary, and store it. `started` is the command's start by `time.monotonic`."""
        summary = summary | {"run_dir": str(self.folder.path), "wall_seconds": round(time.monotonic() - started, 1)}
        self.folder.write_json("summary.json", summary)
        return summary


@contextmanager
def open_run(path: Path | None, config: Config, *, keeps_copies: bool = True) -> Iterator[OpenRun]:
    """Lock the folder at `path`, or a new one under `runs/`, and record this start in it."""
    folder = RunFolder(path) if path else RunFolder.fresh(config.task.name)
    lock = folder.claim()
    try:
        check_episodes(folder.demos.episodes() + folder.episodes.episodes(), config)
        if keeps_copies:
            config = _with_own_copies(config, folder.path)
        verb = "Resuming" if folder.exists else "Training"
        run = OpenRun(folder, config, folder.begin(config), lock)
        _log.info("%s %s in %s", verb, config.task.name, folder.path)
        yield run
    finally:
        os.close(lock)


def _with_own_copies(config: Config, folder: Path) -> Config:
    base = config.agent.base
    base = base.model_copy(update={"policy": base.policy and keep_base(base.policy, folder)})
    agent = config.agent.model_copy(update={"base": base})
    return config.model_copy(update={"reward": keep_copies(config.reward, folder), "agent": agent})
