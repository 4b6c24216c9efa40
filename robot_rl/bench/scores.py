"""Scores a run's snapshots, and keeps in its folder what a resumed benchmark must not lose."""

import json
import logging
import time
from collections.abc import Callable
from typing import Any

from robot_rl.bench.results import FinalScore, Snapshot, fatal_failures, first_reliable
from robot_rl.core.signals import check_quit
from robot_rl.data import container
from robot_rl.data.weights import Weights
from robot_rl.evaluation.tally import OPTIONAL_COUNTS
from robot_rl.jobs.rewards import with_ground_truth
from robot_rl.jobs.runner import lockstep_actor
from robot_rl.jobs.trials import run_trials
from robot_rl.learning.policy import TorchPolicy
from robot_rl.runs.run_folder import RunFolder
from robot_rl.settings.config import Config

_PROGRESS = "scores.json"
_log = logging.getLogger(__name__)


class Scorer:
    """Each score is made on a robot of its own, so it depends on nothing else and disturbs nothing."""

    def __init__(self, config: Config, folder: RunFolder, quit_requested: Callable[[], bool]) -> None:
        self._config = with_ground_truth(config).in_lockstep("none")
        self._folder, self._quit_requested = folder, quit_requested
        self.snapshots: list[Snapshot] = []
        self.cpu_seconds = {"training": 0.0, "scoring": 0.0}
        self._counted_until = time.process_time()
        if (path := folder.path / _PROGRESS).exists():
            with container.reading(path):
                progress = json.loads(container.read_bytes(path))
                self.snapshots = list(map(Snapshot.model_validate, progress["snapshots"]))
                self.cpu_seconds = {part: float(progress["cpu_seconds"][part]) for part in self.cpu_seconds}

    def catch_up(self, stop_when_reached: bool) -> bool:
        """Score the snapshots that are new, and say whether the run may end. A signal raises `Quit`."""
        for path in self._folder.snapshots()[len(self.snapshots) :]:
            weights, context = Weights.read(path)
            if self.snapshots and self.snapshots[-1].updates == weights.version:
                successes, trials = self.snapshots[-1].successes, self.snapshots[-1].trials
            else:
                score = self._score(weights, give_up_at=fatal_failures(self._config.eval_episodes))
                successes, trials = score["successes"], score["episodes"]
            seconds = context["robot_seconds"]
            self.snapshots.append(
                Snapshot(robot_seconds=round(seconds, 3), updates=weights.version, successes=successes, trials=trials)
            )
            self.save()
            _log.info("At %.2f robot-minutes the policy alone scores %d of %d.", seconds / 60, successes, trials)
        return stop_when_reached and first_reliable(self.snapshots) is not None

    def final(self) -> FinalScore:
        """The last snapshot on new starts. Its own score helped to end the run, and so flatters it."""
        weights = Weights.read(self._folder.snapshots()[-1])[0]
        config = self._config
        score = self._score(weights, first_start=config.eval_episodes)
        kept = {key: score[key] for key in ("successes", "cycle_seconds", "peak_force")}
        kept |= {key: score.get(key) for key in OPTIONAL_COUNTS}
        if gym := config.task.gym:
            # A trial that never succeeds does not at its last step either.
            if gym.success_at == "first" and score["successes"]:
                score = self._score(weights, config=_judged_at_last_step(config), first_start=config.eval_episodes)
            kept["successes_at_last_step"] = score["successes"]
        return FinalScore(trials=score["episodes"], **kept)

    def save(self) -> None:
        self._count("training")
        snapshots = [each.model_dump() for each in self.snapshots]
        self._folder.write_json(_PROGRESS, {"snapshots": snapshots, "cpu_seconds": self.cpu_seconds})

    def _score(self, weights: Weights, config: Config | None = None, **options: Any) -> dict[str, Any]:
        config = config or self._config
        self._count("training")
        with lockstep_actor(config, self._quit_requested) as actor:
            (score,) = run_trials(actor, [TorchPolicy(weights)], config.eval_episodes, config.seed, **options)
        self._count("scoring")
        check_quit(self._quit_requested)  # a score that was cut short is none
        return score

    def _count(self, part: str) -> None:
        now = time.process_time()
        self.cpu_seconds[part] += now - self._counted_until
        self._counted_until = now


def _judged_at_last_step(config: Config) -> Config:
    assert config.task.gym
    gym = config.task.gym.model_copy(update={"success_at": "last"})
    return config.model_copy(update={"task": config.task.model_copy(update={"gym": gym})})
