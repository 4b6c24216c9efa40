"""Turns the keys of `data import` into episodes."""

import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, Field, ValidationError

from robot_rl.core.episode import Episode, Origin
from robot_rl.core.errors import ConfigError, DataError, unknown_choice
from robot_rl.core.pose import Pose
from robot_rl.core.settings import Quaternion, Settings, Vector3
from robot_rl.data.importing.fitting import Fitter, Target
from robot_rl.data.importing.formats import find_sources
from robot_rl.data.importing.limits import MAX_EPISODES, blaming, require_at_most
from robot_rl.data.importing.recording import Hints
from robot_rl.data.importing.topic_map import TopicMap
from robot_rl.data.importing.views import LARGEST_VIEW, ViewOptions
from robot_rl.jobs.import_outside import Translator
from robot_rl.runs.sources import require_path
from robot_rl.settings.config import Config
from robot_rl.settings.loading import load_config
from robot_rl.settings.yaml_files import YamlFile

OWN_KEYS = ("success", "start_pose", "views")
_Model = TypeVar("_Model", bound=BaseModel)
_log = logging.getLogger(__name__)


class WithoutTask(Settings):
    """The keys that mean something without `task=`."""

    rate_hz: float | None = Field(None, alias="task.rate_hz", ge=0.1, le=1000)
    size: int = Field(LARGEST_VIEW, alias="camera.size", ge=16, le=LARGEST_VIEW)
    keep_video: bool = Field(True, alias="camera.keep_video")


class _StartPose(Settings):
    position: Vector3
    orientation: Quaternion


class Importer:
    """Checks the keys at once, and reads nothing before `episodes`."""

    def __init__(self, path: Path, topics: Path | None, own: Mapping[str, str], overrides: Sequence[str]) -> None:
        """`own` has the values of `OWN_KEYS`, and `overrides` the configuration's keys."""
        require_path(path)
        self._path, self._sources = path, find_sources(path)
        self.format = self._sources[0].format
        for key, given, needed in (("topics", topics, "rosbag2"), ("start_pose", own.get("start_pose"), "serl")):
            if given and self.format != needed:
                raise ConfigError(f"{key}= is for {needed}, and {path} is {self.format}.")
        success = own.get("success")
        if success is not None and not re.fullmatch(r"all|none|reward|terminated|info\..+", success):
            raise unknown_choice("success", success, ("all", "none", "reward", "terminated", "info.KEY"))
        self._target, options, rate_hz = _read_task(own, overrides)
        if success and self._target and self._target.dense:
            raise ConfigError(f"task={self._target.name} has no notion of success. Set task.gym.success instead.")
        topic_map = checked(TopicMap, YamlFile.read(topics)) if topics else None
        self._hints = Hints(options, rate_hz, topic_map, _start_pose(own.get("start_pose")))
        self._fitter = Fitter(self._target, rate_hz, success)
        self._unknown: set[str] = set()
        self._given: set[str] = set()

    def episodes(self) -> Iterator[Episode]:
        """One at a time. Raises `DataError`, naming the file."""
        count = 0
        for source in self._sources:
            name = str(source.path.relative_to(self._path.parent) if self._path in source.path.parents else "")
            before, origin = count, Origin(format=self.format, source=_printable(name or self._path.name))
            for found in import_module(source.reader).read(source.path, self._hints):
                with blaming(f"{source.path}, episode {count - before}"):
                    require_at_most(count + 1, MAX_EPISODES, "episodes or more")
                    if isinstance(found, Episode):
                        episode = self._fitter.adopt(found, origin)
                    else:
                        episode = self._fitter.fit(found, origin, count)
                assert episode.info.origin
                self._unknown.update(episode.info.origin.unknown)
                self._given.update(episode.info.origin.given)
                count += 1
                yield episode
            if count == before:
                raise DataError(f"{source.path} holds no steps.")

    def report(self) -> dict[str, Any]:
        """Say what did not come from the files. Returns the keys for the last line."""
        shortened, target = self._fitter.shortened_steps, self._target
        if target and "action_scale" in self._given:
            scale = next(iter(target.spec.arms.values())).action_scale
            _log.info(
                "The episodes are taken to be of task=%s: %g Hz, steps of %g m and %g rad, and its gains.",
                *(target.name, target.spec.rate_hz, scale.translation, scale.rotation),
            )
        for applies, warning in (
            ("task" in self._unknown, "The numbers are stored as they are. To train on them, import with task=."),
            ("success" in self._unknown, "The files do not say which episodes succeeded. success= can."),
            ("layout" in self._given, "The files do not say what their numbers mean. They are taken as the task's."),
            ({"twist", "wrench"} & self._unknown, "A twist or a wrench that the bag lacks is zero in the state."),
            (shortened, f"{shortened} actions went beyond task.action_scale, and were shortened."),
            (
                target and target.spec.arms and self.format == "serl" and "start_pose" in self._unknown,
                "SERL mixes translation into the rotation of its actions. Give start_pose= to undo that.",
            ),
        ):
            if applies:
                _log.warning("%s", warning)
        return {"format": self.format, "given": sorted(self._given), "shortened_steps": shortened}


def checked(model: type[_Model], values: Mapping[str, Any], prefix: str = "") -> _Model:
    """Raises `ConfigError`, naming the first key at fault after `prefix`, or after its file and line."""
    try:
        return model.model_validate(values)
    except ValidationError as failure:
        error = failure.errors()[0]
        key, reason = ".".join(map(str, error["loc"])), error["msg"].removeprefix("Value error, ")
        if isinstance(values, YamlFile):
            line = values.lines.get(error["loc"])
            prefix = f"{values.path}, line {line}: " if line else f"{values.path}: "
        if error["type"] == "extra_forbidden":
            raise ConfigError(f"{prefix}{unknown_choice('key', key, model.model_fields)}") from failure
        reason = reason.replace("Input should", "it should")
        raise ConfigError(f"{prefix}{key} is refused: {reason}." if key else f"{prefix}{reason}.") from failure


def _read_task(own: Mapping[str, str], overrides: Sequence[str]) -> tuple[Target | None, ViewOptions, float | None]:
    pairs = dict(override.split("=", 1) for override in overrides)
    cameras = {key.removeprefix("views."): name for key, name in own.items() if key.startswith("views")}
    if "task" not in pairs:
        # The default task must not fill in what the files lack.
        allowed = {field.alias for field in WithoutTask.model_fields.values()}
        if needing := [*sorted(pairs.keys() - allowed), *(f"views.{name}" for name in cameras)]:
            raise ConfigError(f"{needing[0]}= needs task=, which says what the data is of.")
        keys = checked(WithoutTask, pairs)
        return None, ViewOptions(size=keys.size, keep_video=keys.keep_video), keys.rate_hz
    config = _load(overrides)
    spec, gym = config.spec, config.task.gym
    for name in cameras.keys() - spec.cameras.keys():
        raise unknown_choice("view", name, spec.cameras)
    target = Target(config.task.name, spec)
    if gym:
        target = Target(config.task.name, spec, gym.dense, gym.success, Translator(gym))
    return target, ViewOptions(spec.cameras, cameras, keep_video=config.camera.keep_video), spec.rate_hz


def _load(overrides: Sequence[str]) -> Config:
    """Nothing moves, so a real cell's task needs no twin."""
    try:
        return load_config(overrides)
    except ConfigError as error:
        try:
            return load_config(["robot=cell", *overrides])
        except ConfigError:
            raise error from None


def _start_pose(text: str | None) -> Pose | None:
    if text is None:
        return None
    values = text.strip("'\"[] ").split(",")
    if len(values) != 7:
        raise ConfigError(f"start_pose={text} is refused: it should be [x,y,z,qx,qy,qz,qw].")
    pose = checked(_StartPose, {"position": values[:3], "orientation": values[3:]}, "start_pose's ")
    return Pose.of(pose.position, pose.orientation).normalised()


def _printable(name: str) -> str:
    """A file's name may hold bytes that are no text."""
    return name.encode(errors="replace").decode()
