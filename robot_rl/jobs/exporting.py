"""Turns the keys of `data export` into files."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from robot_rl.core.episode import Episode, EpisodeInfo
from robot_rl.core.errors import ConfigError, DataError
from robot_rl.core.spec import Spec
from robot_rl.data.embodiment import Embodiment, MismatchError
from robot_rl.data.episodes import StoredEpisode
from robot_rl.learning.settings import BaseSettings
from robot_rl.runs.base_policy.checkpoint import Checkpoint, find_checkpoint
from robot_rl.runs.base_policy.matching import match_checkpoint, match_settings
from robot_rl.settings.config import Config
from robot_rl.settings.overrides import to_path

FORMATS = ("lerobot", "mp4")
_log = logging.getLogger(__name__)


def export_terms(like: str, config: Config) -> Embodiment:
    """Those of a LeRobot checkpoint; or for `joints` and `pose`, those of LeRobot's own recordings, with our views."""
    from robot_rl.data.exporting.lerobot import STATE_COLUMN, own_terms

    base, spec = config.agent.base, config.spec
    if like not in ("joints", "pose"):
        if not (folder := find_checkpoint(to_path(like))):
            raise ConfigError(f"like={like} is not joints, pose, or the folder of a LeRobot checkpoint.")
        return match_checkpoint(base, config, Checkpoint.read(folder))
    inputs = dict.fromkeys([like, "gripper"] if spec.grip_columns else [like], STATE_COLUMN)
    usual = {"joint_unit": base.joint_unit or "deg", "gripper": base.gripper or (0.0, 100.0)}
    terms = match_settings(BaseSettings.model_validate({"inputs": inputs, "actions": like, **usual}), config)
    return replace(terms, pictures=own_terms(spec).pictures)


class Exporter:
    """`rate_hz` is for episodes that do not know theirs. `check` is called before each, and may raise."""

    def __init__(self, found: Sequence[StoredEpisode], rate_hz: float | None, check: Callable[[], None]) -> None:
        self._found, self._rate_hz, self._check = found, rate_hz, check
        for stored in found:
            if stored.info.lacks("rate") and not rate_hz:
                raise ConfigError(f"{stored.path} does not know its rate, which the export needs. Give task.rate_hz=.")
            if rate_hz and self._spec(stored.info).rate_hz != rate_hz:
                raise ConfigError(f"{stored.path} is at {stored.info.spec.rate_hz:g} Hz. Leave task.rate_hz= out.")

    def to_lerobot(self, folder: Path, terms: Embodiment | None = None, task: str | None = None) -> None:
        """In our own terms, unless others are given. `task` is a text in place of the task's name."""
        from robot_rl.data.exporting.lerobot import own_terms, write_lerobot

        spec = self._one_spec(self._found)
        if terms:
            terms.spec.require_same(spec, str(self._found[0].path))
        lacking = [{*stored.info.origin.unknown} if stored.info.origin else set() for stored in self._found]
        if len({"reward" in each for each in lacking}) > 1:
            raise DataError("Some of these episodes know their rewards and some do not. Export them apart.")
        for name in ("success", "takeovers"):
            if len({name in each for each in lacking}) > 1:
                _log.warning("Only some of these episodes know their %s, so LeRobot gets no such column.", name)
        episodes = self._load(self._found, with_videos=bool(terms))
        try:
            write_lerobot(folder, terms or own_terms(spec), episodes, set().union(*lacking), task)
        except MismatchError as error:
            raise DataError(f"The episodes cannot be put in those terms: {error}.") from error

    def to_one_video(self, path: Path) -> None:
        self._write_video(path, self._found)

    def to_videos(self, folder: Path) -> None:
        for stored in self._found:
            self._write_video(folder / f"{stored.path.stem}.mp4", [stored])

    def _write_video(self, path: Path, found: Sequence[StoredEpisode]) -> None:
        from robot_rl.data.exporting.mp4 import write_mp4

        if not (spec := self._one_spec(found)).cameras:
            raise DataError(f"{found[0].path} has no camera, so there is nothing for a video to show.")
        write_mp4(path, spec, self._load(found))

    def _spec(self, info: EpisodeInfo) -> Spec:
        return info.spec.model_copy(update={"rate_hz": self._rate_hz}) if info.lacks("rate") else info.spec

    def _one_spec(self, found: Sequence[StoredEpisode]) -> Spec:
        spec = self._spec(found[0].info)
        for stored in found:
            spec.require_same(self._spec(stored.info), f"Compared with {found[0].path.name}, {stored.path}")
        return spec

    def _load(self, found: Sequence[StoredEpisode], with_videos: bool = False) -> Iterator[Episode]:
        for stored in found:
            self._check()
            episode = stored.load_with_videos(required=False) if with_videos else stored.load()
            info, spec = episode.info, self._spec(episode.info)
            if info.lacks("rate"):
                times = np.arange(info.steps + 1) / spec.rate_hz if info.lacks("timestamps") else episode.timestamps
                episode = replace(
                    episode, info=info.knowing("rate").model_copy(update={"spec": spec}), timestamps=times
                )
            yield episode
