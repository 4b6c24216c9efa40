"""Turns the keys of `data import` into episodes."""

import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, Field, ValidationError

from robot_rl.core.episode import Episode, Origin
from robot_rl.core.errors import ConfigError, DataError, unknown_choice
from robot_rl.core.pose import Pose
from robot_rl.core.settings import Quaternion, Settings, Vector3
from robot_rl.core.units import Unit
from robot_rl.data.importing.arm_state import FARTHEST_TOOL
from robot_rl.data.importing.column_map import ColumnMap
from robot_rl.data.importing.fitting import Fitter, Target
from robot_rl.data.importing.formats import find_sources
from robot_rl.data.importing.limits import MAX_EPISODES, blaming, require_at_most
from robot_rl.data.importing.recording import Hints
from robot_rl.data.importing.topic_map import TopicMap
from robot_rl.data.importing.views import LARGEST_VIEW, ViewOptions
from robot_rl.jobs.import_gym import Translator
from robot_rl.runs.sources import require_path
from robot_rl.settings.config import Config
from robot_rl.settings.groups import anchored
from robot_rl.settings.keys import declared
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
    camera: Literal["none"] | None = Field(None, alias="camera")


class _StartPose(Settings):
    position: Vector3
    orientation: Quaternion


class Importer:
    """Checks the keys at once, and reads nothing before `episodes`."""

    def __init__(
        self,
        path: Path,
        topics: Path | None,
        own: Mapping[str, str],
        overrides: Sequence[str] | Config,
        columns: Path | None = None,
    ) -> None:
        """`own` has the values of `OWN_KEYS`. `overrides` are the configuration's keys, or a loaded one."""
        require_path(path)
        self._path, self._sources = path, find_sources(path)
        self.format = self._sources[0].format
        for key, given, needed in (("topics", topics, "rosbag2"), ("start_pose", own.get("start_pose"), "serl")):
            if given and self.format != needed:
                raise ConfigError(f"{key}= is for {needed}, and {path} is {self.format}.")
        if columns and self.format == "rosbag2":
            raise ConfigError(f"columns= is for tables and pickles, and {path} is a bag. Give topics=.")
        success = own.get("success")
        if success is not None and not re.fullmatch(r"all|none|reward|terminated|info\..+", success):
            raise unknown_choice("success", success, ("all", "none", "reward", "terminated", "info.KEY"))
        self._target, options, rate_hz = _read_task(own, overrides)
        if success and self._target and self._target.dense:
            raise ConfigError(f"task={self._target.name} has no notion of success. Set task.gym.success instead.")
        topic_map = checked(TopicMap, YamlFile.read(topics)) if topics else None
        column_map = checked(ColumnMap, anchored(YamlFile.read(columns))) if columns else None
        if column_map and column_map.observed and self.format != "lerobot":
            raise ConfigError(f"{columns}: 'observed' is for LeRobot's rows, and {path} is {self.format}.")
        has_arm = self._target and self._target.spec.arms
        if column_map and (column_map.describes_arm or column_map.stroke) and not has_arm:
            raise ConfigError(f"{columns} describes an arm, so it needs the task= of an arm.")
        start_pose = _start_pose(own.get("start_pose"))
        restore = getattr(self._target.translate, "restore", None) if self._target else None
        has_rule = bool(success or (self._target and (self._target.success or self._target.dense)))
        self._hints = Hints(options, rate_hz, topic_map, start_pose, column_map, bool(self._target), restore, has_rule)
        self._fitter = Fitter(self._target, rate_hz, success, column_map)
        self._unknown: set[str] = set()
        self._given: set[str] = set()

    @classmethod
    def for_config(cls, path: Path, config: Config) -> "Importer":
        return cls(path, None, {}, config)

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
        changes, target, unknown, given = self._fitter.changes, self._target, self._unknown, self._given
        if target and "action_scale" in self._given:
            scale = next(iter(target.spec.arms.values())).action_scale
            _log.info(
                "The episodes are taken to be of task=%s: %g Hz, steps of %g m and %g rad, and its gains.",
                *(target.name, target.spec.rate_hz, scale.translation, scale.rotation),
            )
        has_adjoint = target and target.spec.arms and self.format == "serl" and "columns" not in given
        for applies, warning in (
            ("task" in unknown, "The numbers are stored as they are, for robot-rl offline. A robot needs task=."),
            ("success" in unknown, "The files do not say which episodes succeeded. success= can."),
            ("layout" in given, "The files do not say what their numbers mean. They are taken as the task's."),
            ("orientation" in given, "The map has no orientation, so the tool is taken to keep the task's."),
            ({"twist", "wrench"} & unknown, "A twist or a wrench that the files lack is zero in the state."),
            (
                changes.unused_vectors,
                f"The task's state has no place for: {', '.join(sorted(changes.unused_vectors))}.",
            ),
            (
                changes.shortened_steps,
                f"{changes.shortened_steps} actions went beyond task.action_scale, and were shortened.",
            ),
            (
                changes.steps_after_success,
                f"Episodes end at their first success, so {changes.steps_after_success} later steps are left out.",
            ),
            (
                changes.changed_rewards,
                f"The task pays 1 for success and nothing else, so {changes.changed_rewards} rewards were replaced.",
            ),
            (
                has_adjoint and "start_pose" in unknown,
                "SERL mixes translation into the rotation of its actions. Give start_pose= to undo that.",
            ),
        ):
            if applies:
                _log.warning("%s", warning)
        for warning in sorted(changes.warnings):
            _log.warning("%s", warning)
        counts = {key: getattr(changes, key) for key in ("shortened_steps", "steps_after_success", "changed_rewards")}
        return {"format": self.format, "given": sorted(given), **counts}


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
        if (field := model.model_fields.get(str(key))) and error["type"].startswith(("less_than", "greater_than")):
            reason += "".join(f" {mark.symbol}" for mark in declared(field) if isinstance(mark, Unit))
        raise ConfigError(f"{prefix}{key} is refused: {reason}." if key else f"{prefix}{reason}.") from failure


def _read_task(
    own: Mapping[str, str], overrides: Sequence[str] | Config
) -> tuple[Target | None, ViewOptions, float | None]:
    cameras = {key.removeprefix("views."): name for key, name in own.items() if key.startswith("views")}
    if isinstance(overrides, Config):
        return _target_of(overrides, cameras)
    pairs = dict(override.split("=", 1) for override in overrides)
    if "task" not in pairs:
        # The default task must not fill in what the files lack.
        allowed = {field.alias for field in WithoutTask.model_fields.values()}
        if pairs.get("camera") != "none":
            allowed.remove("camera")
        if needing := [*sorted(pairs.keys() - allowed), *(f"views.{name}" for name in cameras)]:
            raise ConfigError(f"{needing[0]}= needs task=, which says what the data is of.")
        keys = checked(WithoutTask, pairs)
        return None, ViewOptions({} if keys.camera else None, size=keys.size, keep_video=keys.keep_video), keys.rate_hz
    return _target_of(_load(overrides), cameras)


def _target_of(config: Config, cameras: Mapping[str, str]) -> tuple[Target, ViewOptions, float]:
    spec, gym = config.spec, config.task.gym
    for name in cameras.keys() - spec.cameras.keys():
        raise unknown_choice("view", name, spec.cameras)
    target = Target(config.task.name, spec, orientation=config.task.workspace.centre)
    if gym:
        target = Target(
            config.task.name,
            spec,
            gym.dense,
            gym.success,
            Translator(gym),
            max_steps=config.task.max_steps,
            judged_at_last=gym.success_at == "last",
        )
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
    if max(map(abs, pose.position)) > FARTHEST_TOOL:
        raise ConfigError(f"start_pose={text} is refused: its position cannot be in metres.")
    return Pose.of(pose.position, pose.orientation).normalised()


def _printable(name: str) -> str:
    """A file's name may hold bytes that are no text."""
    return name.encode(errors="replace").decode()
