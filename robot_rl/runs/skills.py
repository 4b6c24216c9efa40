"""Loads a policy as a skill: with its monitor, its trained starts and its success detector."""

import logging
from pathlib import Path

from robot_rl.acting.policies.nudge import Nudge
from robot_rl.acting.rewards.settings import RewardSettings
from robot_rl.core.errors import ConfigError
from robot_rl.data import container, exported
from robot_rl.runs.classifier_copies import find_copies
from robot_rl.runs.policies import FoundPolicy, find_policy, load_policy
from robot_rl.runs.run_folder import RunFolder
from robot_rl.settings.config import Config
from robot_rl.skills.calibration import MIN_EPISODES, calibrate, unpack_monitor
from robot_rl.skills.call import LoadedSkill
from robot_rl.skills.monitor import Monitor
from robot_rl.skills.starts import Starts

MONITOR, DETECTORS = "monitor", ("forward.classifier", "backward.classifier")
"""The names of files that an exported policy may carry."""
_ENOUGH_SUCCESSES = 20
_log = logging.getLogger(__name__)


def load_skill(path: Path, config: Config) -> LoadedSkill:
    """`config` is the one under which it is to run."""
    found, speed_scale = find_policy(path), config.safety.speed_scale
    monitor = find_monitor(found)
    starts = [
        Starts(task.workspace, task.reset, [start[arm] for start in monitor.starts])
        for arm, task in enumerate(config.task.arms)
    ]
    policy = load_policy(path, config.transport == "ros", config)
    nudge = Nudge(config.spec, config.agent.nudge, speed_scale)
    return LoadedSkill(policy, monitor, starts, nudge, config.task.stuck, speed_scale)


def find_monitor(found: FoundPolicy) -> Monitor:
    """The one that it carries, or else one that is calibrated now on its run's episodes."""
    monitor = Monitor(found.spec)
    if blob := exported.carried(found.path, MONITOR):
        with container.reading(f"the monitor in {found.path}"):
            monitor = unpack_monitor(found.spec, blob)
    elif run := run_of(found):
        own = run.demos.episodes() + run.episodes.episodes()
        # Old episodes may be of another cell, such as the twin.
        is_enough = sum(stored.info.success for stored in own) >= _ENOUGH_SUCCESSES
        monitor = calibrate(found.spec, own if is_enough else run.prior.episodes() + own)
    if not monitor.peaks:
        _log.warning(
            "%s has no calibrated monitor, so a missing part or a moved camera will go unnoticed. "
            "robot-rl export makes one from a run with %d successes or more.",
            *(found.path, MIN_EPISODES),
        )
    return monitor


def run_of(found: FoundPolicy) -> RunFolder | None:
    """That of a policy or a snapshot. An exported file belongs to none, wherever it lies."""
    runs = () if exported.is_exported(found.path) else map(RunFolder, found.path.parents[:3])
    return next((run for run in runs if run.exists), None)


def with_own_detector(found: FoundPolicy, config: Config) -> Config:
    """`config`, with a reward that needs nobody to press a button. Raises `ConfigError` if there is none."""
    reward = find_copies(config.reward, *found.folders)
    if "button" in config.reward_sources and exported.carried(found.path, DETECTORS[0]):
        forward, backward = (RewardSettings(kind="classifier", path=str(found.path / name)) for name in DETECTORS)
        reward = forward.model_copy(update={"backward": backward if config.task.two_way else None})
    elif config.reward_sources == {"button"}:
        raise ConfigError(
            f"Only the operator's button tells when {found.path} has succeeded. Give a reward=, "
            "or export its run with robot-rl export, which learns a success detector."
        )
    return config.model_copy(update={"reward": reward})
