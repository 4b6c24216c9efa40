"""The settings of rewards."""

import os
from collections.abc import Callable, Collection, Iterator
from typing import Literal

from pydantic import Field, ValidationInfo, field_validator, model_validator

from robot_rl.core.errors import ConfigError
from robot_rl.core.goal import Goal
from robot_rl.core.settings import SparseSettings
from robot_rl.core.units import Factor

MAX_FRAMES = 100
_MAX_PARTS, _MAX_DEPTH, _MAX_ENTRIES = 8, 4, 32
# The keys that each kind takes, besides `backward`.
_KEYS = {
    "auto": ("frames",),
    "sensor": ("frames",),
    "button": (),
    "pose": ("frames", "goal", "arm"),
    "gripper": ("frames", "above", "below", "arm"),
    "classifier": ("frames", "path", "threshold"),
    "function": ("frames", "function", "arm"),
    "all": ("frames", "parts"),
    "any": ("frames", "parts"),
    "stages": ("parts",),
}
_NEEDED = {"classifier": "path", "function": "function", **dict.fromkeys(("all", "any", "stages"), "parts")}


class RewardSettings(SparseSettings):
    """Where success comes from: one source, or several in `parts`."""

    kind: Literal["auto", "sensor", "pose", "button", "gripper", "classifier", "function", "all", "any", "stages"]
    """Where success comes from."""
    frames: int | None = Field(None, ge=1, le=MAX_FRAMES)
    """The steps in a row on which it must hold: 1, or 3 for a classifier. Not for `button` or `stages`."""
    goal: Goal | None = None
    """Takes the keys of `task.goal`, for a pose with a goal of its own."""
    arm: Literal["arm", "second"] | None = None
    """Which arm a pose, a gripper or a function looks at."""
    above: Factor | None = Field(None, ge=0, lt=1)
    """The gripper's opening must be over this."""
    below: Factor | None = Field(None, gt=0, le=1)
    """The gripper's opening must be under this."""
    path: str | None = Field(None, min_length=1)
    """The classifier's file."""
    threshold: Factor | None = Field(None, gt=0, lt=1)
    """The probability that a frame must exceed, in place of the classifier's own."""
    function: str | None = Field(None, pattern=r"^.+:\w+$")
    """`file.py:name` or `module:name`."""
    parts: tuple["RewardSettings", ...] | None = Field(None, min_length=1, max_length=_MAX_PARTS)
    """Up to 8 rewards. The whole has at most 4 levels and 32 entries."""
    backward: "RewardSettings | None" = None
    """Takes the keys of `reward`, for the backward task with `task.two_way`. A sensor or a button needs none."""

    def _unused_keys(self) -> list[str]:
        return [key for key, value in self if value is None]

    @field_validator("path", "function")
    @classmethod
    def _make_absolute(cls, name: str | None, info: ValidationInfo) -> str | None:
        """The nodes run in another folder."""
        is_module = info.field_name == "function" and ".py:" not in str(name)
        return name if name is None or is_module else os.path.abspath(os.path.expanduser(name))

    @model_validator(mode="after")
    def _check_keys(self) -> "RewardSettings":
        kind, parts = self.kind, self.parts or ()
        for key, value in self:
            if value is not None and key not in ("kind", "backward", *_KEYS[kind]):
                raise ValueError(f"kind '{kind}' does not take '{key}'")
        if kind in _NEEDED and getattr(self, _NEEDED[kind]) is None:
            raise ValueError(f"kind '{kind}' needs '{_NEEDED[kind]}'")
        if kind == "gripper" and not (self.above is not None or self.below):
            raise ValueError("kind 'gripper' needs 'above', 'below' or both")
        if (self.above or 0) >= (self.below or 1):
            raise ValueError("no opening is both over 'above' and under 'below'")
        if any(part.kind == "stages" for part in parts):
            raise ValueError("'stages' cannot be a part of another reward")
        if any(inner.backward for inner in self._inner):
            raise ValueError("only the outermost reward takes 'backward'")
        if any(part.kind == "button" for part in {"all": parts, "stages": parts[:-1]}.get(kind, ())):
            raise ValueError("the button ends the episode by itself, so it fits only in 'any', or as the last stage")
        if self._depth > _MAX_DEPTH or len(list(self.entries())) > _MAX_ENTRIES:
            raise ValueError(f"a reward has at most {_MAX_DEPTH} levels and {_MAX_ENTRIES} entries")
        return self

    @property
    def _inner(self) -> list["RewardSettings"]:
        return [*(self.parts or ()), *([self.backward] if self.backward else [])]

    @property
    def _depth(self) -> int:
        return 1 + max((part._depth for part in self.parts or ()), default=0)

    def entries(self) -> Iterator["RewardSettings"]:
        """This one and all those within it."""
        yield self
        for inner in self._inner:
            yield from inner.entries()

    def for_direction(self, backward: bool) -> "RewardSettings":
        """The reward of an episode that runs in this direction."""
        return self.backward if backward and self.backward else self.model_copy(update={"backward": None})

    def with_paths(self, change: Callable[[str], str]) -> "RewardSettings":
        """The same reward, with each classifier's path changed."""
        changes = {
            "path": self.path and change(self.path),
            "parts": self.parts and tuple(part.with_paths(change) for part in self.parts),
            "backward": self.backward and self.backward.with_paths(change),
        }
        return self.model_copy(update=changes)

    def sources(self, automatic: str) -> set[str]:
        """The kinds of source that it draws on, where `auto` stands for `automatic`."""
        return {automatic if entry.kind == "auto" else entry.kind for entry in self.entries() if not entry.parts}

    def check(self, goal: Goal | None, views: Collection[str], two_way: bool) -> None:
        """Raise `ConfigError` unless it fits a task with this goal and these views. No file is opened."""
        for entry in self.entries():
            if entry.kind == "pose" and not (entry.goal or goal):
                raise ConfigError(
                    "reward=pose needs task.goal or reward.goal. robot-rl teach writes a task that has one."
                )
            if entry.kind == "classifier" and not views:
                raise ConfigError("reward=classifier looks at images, and camera.names is empty.")
        if self.backward and not two_way:
            raise ConfigError("reward.backward is for a task with task.two_way.")
        if two_way and not self.backward and self.sources("pose" if goal else "sensor") - {"sensor", "button"}:
            raise ConfigError("task.two_way needs a reward for the way back. Give reward.backward, or reward=sensor.")
