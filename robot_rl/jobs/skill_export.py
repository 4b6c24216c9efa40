"""What an exported policy carries besides its network: its monitor, and whatever detects its success."""

import logging
from pathlib import Path
from typing import Any

from robot_rl.acting.rewards.settings import RewardSettings
from robot_rl.core.errors import DataError
from robot_rl.data.classifier import ClassifierFile
from robot_rl.data.success_labels import label_episodes
from robot_rl.jobs.classifier_fit import UPDATES, fit_classifier
from robot_rl.runs.policies import FoundPolicy
from robot_rl.runs.skills import DETECTORS, MONITOR, find_monitor, run_of
from robot_rl.runs.sources import find_episodes, find_false_successes
from robot_rl.settings.config import Config
from robot_rl.settings.loading import validate
from robot_rl.skills.calibration import pack_monitor

_log = logging.getLogger(__name__)


def files_to_carry(found: FoundPolicy, reward: RewardSettings) -> tuple[dict[str, bytes], dict[str, Any]]:
    """The files by their names, and what to report of them."""
    paths = [Path(entry.path) for entry in reward.entries() if entry.path]
    files, report = {path.name: ClassifierFile.read(path).pack()[1] for path in paths}, dict[str, Any]()
    if found.spec.outside:
        return files, report
    if (monitor := find_monitor(found)).peaks:
        files[MONITOR] = pack_monitor(monitor)
    report["monitor"] = MONITOR in files
    if "button" in (config := validate(found.config)).reward_sources:
        try:
            files |= _detectors(found, config, report)
        except DataError as error:
            _log.warning("The policy carries no success detector, so robot-rl serve needs a reward=. %s", error)
    return files, report


def _detectors(found: FoundPolicy, config: Config, report: dict[str, Any]) -> dict[str, bytes]:
    """In service nobody presses the button, so a classifier learns from the presses in training."""
    run, views, files = run_of(found), found.spec.cameras, {}
    if not (run and views):
        raise DataError("One is learned from the views in a run's episodes, and there are none.")
    _log.info("Learning to see the success that the operator judged in training.")
    for backward, name in zip(config.task.directions, DETECTORS, strict=False):
        episodes = label_episodes(find_episodes(run.path), find_false_successes(run.path), views, backward)
        fitted = fit_classifier(episodes, views, UPDATES, config.seed)
        files[name] = fitted.file.pack()[1]
        report.setdefault("detectors", []).append(fitted.measures["held_out"])
        if not fitted.is_reliable:
            _log.warning("The success detector is not reliable. Make a better one with robot-rl classifier.")
    return files
