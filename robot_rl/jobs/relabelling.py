"""Applies a reward from the command line to stored episodes."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from robot_rl.acting.rewards.relabel import relabel
from robot_rl.core.episode import SENSOR, Episode
from robot_rl.core.errors import ConfigError, DataError
from robot_rl.core.protocols import Reward
from robot_rl.data.episodes import StoredEpisode
from robot_rl.jobs.rewards import build_reward
from robot_rl.runs.run_folder import RunFolder
from robot_rl.settings.loading import CONFIG_FOLDER, load_config


class Relabeller:
    """The task is the one given, else the run's, else the packaged one that the episodes name."""

    def __init__(self, path: Path, found: Sequence[StoredEpisode], overrides: Sequence[str]) -> None:
        stored = RunFolder(path).stored_config()
        named = {each.info.task for each in found} & {file.stem for file in (CONFIG_FOLDER / "task").glob("*.yaml")}
        if raw := next((each for each in found if each.info.lacks("task")), None):
            raise DataError(f"{raw.path} was imported as it is. Import it again with task=, or with success=.")
        if of_gym := next((each for each in found if each.info.spec.outside), None):
            raise DataError(f"{of_gym.path} is of a Gymnasium environment, which has its own rewards.")
        # Nothing moves, so a real cell's task needs no twin.
        defaults = [] if stored else ["robot=cell", *(f"task={name}" for name in sorted(named)[:1])]
        self._config = load_config([*defaults, *overrides], stored, runs_code_of=["reward"])
        self._rewards: dict[tuple[str, bool], Reward] = {}
        self.changes = {"gained": 0, "lost": 0, "shortened": 0}
        """Counts of the episodes that became a success, that no longer are one, and that were cut."""
        sensed = (np.any(each.load().extras.get(SENSOR, False)) for each in found)
        if "sensor" in self._config.reward_sources and not any(sensed):
            raise DataError(f"The episodes in {path} hold no true reading of the success topic to go by.")

    def apply(self, stored: StoredEpisode) -> Episode:
        before = stored.load_with_videos(required=False)
        after = relabel(before, self._reward(stored, before.backward))
        if after.info.success != before.info.success:
            self.changes["gained" if after.info.success else "lost"] += 1
        if after.info.steps < before.info.steps:
            self.changes["shortened"] += 1
        return after

    def _reward(self, stored: StoredEpisode, backward: bool) -> Reward:
        config, info = self._config, stored.info
        entries = config.reward.entries()
        asks_task = any(entry.kind == "auto" or (entry.kind == "pose" and not entry.goal) for entry in entries)
        if (asks_task or info.spec.two_way) and info.task != config.task.name:
            raise ConfigError(f"{stored.path} is of task={info.task}. Give its file as task=.")
        if info.lacks("start_pose") and config.reward_sources & {"pose", "function"}:
            raise DataError(f"{stored.path} was imported without the arm's place, which this reward may ask for.")
        key = (info.spec.model_dump_json(), backward)
        if key not in self._rewards:
            config.reward.check(config.task.goal, info.spec.cameras, info.spec.two_way)
            self._rewards[key] = build_reward(config, backward, info.spec)
        return self._rewards[key]
