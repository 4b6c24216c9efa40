"""The `task.gym` keys. Checking them imports nothing that they name."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, field_validator

from robot_rl.core.settings import Settings

_DOTTED = r"[A-Za-z_]\w*(\.[A-Za-z_]\w*)*"


def _check_reference(text: str) -> str:
    if not re.fullmatch(f"{_DOTTED}:{_DOTTED}", text):
        raise ValueError("write it as module:name, such as my_package.tasks:expert")
    return text


def split_selection(text: str) -> tuple[str, slice | None]:
    """`arm.joints[2:5]` as its key and its entries. The key is empty for the whole observation."""
    found = re.fullmatch(r"([^\[\]]*)(?:\[(?:(\d+)|(\d*):(\d*))\])?", text)
    if not text or not found:
        raise ValueError(f"write '{text}' as KEY, KEY[INDEX] or KEY[START:STOP]")
    key, index, start, stop = found.groups()
    if index:
        return key, slice(int(index), int(index) + 1)
    if start is None:
        return key, None
    if stop and int(stop) <= int(start or 0):
        raise ValueError(f"'{text}' selects nothing")
    return key, slice(int(start or 0), int(stop) if stop else None)


def _check_selection(text: str) -> str:
    split_selection(text)
    return text


Reference = Annotated[str, AfterValidator(_check_reference)]
Selection = Annotated[str, AfterValidator(_check_selection)]


class WrapperSettings(Settings):
    """A `gymnasium.Wrapper`, and its arguments after the environment."""

    use: Reference
    kwargs: dict[str, Any] = {}


class GymSettings(Settings):
    """Which environment to make, and how to read it."""

    id: str = Field(min_length=1)
    """A Gymnasium environment in place of an arm: its id for `gymnasium.make`."""
    module: str | None = Field(None, pattern=f"^{_DOTTED}$")
    """A module to import first, which registers the id."""
    kwargs: dict[str, Any] = {}
    """Arguments for the environment."""
    wrappers: tuple[WrapperSettings, ...] = ()
    """A list of `{use: "module:Class", kwargs: {...}}`, innermost first."""
    action_repeat: int = Field(1, ge=1, le=100)
    """The environment's steps in one of ours."""
    success: str | None = None
    """`info.KEY`, `terminated`, or `reward` for one above 0. Null keeps the environment's rewards."""
    success_at: Literal["first", "last"] = "first"
    """The `first` success ends an episode, or it runs its full length and only its `last` step counts."""
    observe: tuple[Selection, ...] | None = Field(None, min_length=1)
    """What the policy sees of an observation: a list of `KEY`, `KEY[INDEX]` or `KEY[START:STOP]`. Null is all."""
    state: Reference | None = None
    """`module:function` from an observation to the state."""
    expert: Reference | None = None
    """`module:function` or `module:Class.method` from an observation to an action, for demos."""
    opengl: bool = False
    """Set `MUJOCO_GL` to a headless backend that works, for an environment that renders."""

    @field_validator("success")
    @classmethod
    def _check_success(cls, source: str | None) -> str | None:
        if source is not None and not re.fullmatch(r"terminated|reward|info\..+", source):
            raise ValueError("it should be info.KEY, terminated, reward, or null for the environment's own rewards")
        return source

    @property
    def dense(self) -> bool:
        """Whether the environment's own rewards are learned from, for want of a notion of success."""
        return self.success is None
