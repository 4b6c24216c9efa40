"""The dotted keys of the configuration, and what the settings classes declare about each."""

import itertools
from collections.abc import Collection, Iterator
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from robot_rl.core.errors import ConfigError, unknown_choice
from robot_rl.core.units import Unit
from robot_rl.settings.aliases import current_name
from robot_rl.settings.config import Config

GROUPS = ("task", "robot", "camera", "teleop", "reward", "agent")
ANY_NAME = "NAME"
"""Stands for a part of a key that the user chooses, such as a camera's name."""
Place = tuple[str | int, ...]
"""The keys, and the indices in lists, that lead to a value."""


@cache
def known_keys(model: type[BaseModel] = Config, prefix: str = "") -> tuple[str, ...]:
    """Every dotted key that holds a value."""
    keys: list[str] = []
    for name, field in model.model_fields.items():
        key, inner = key_of(name, field, prefix), section_of(field)
        # A section of its own kind, such as `reward.backward`, has the keys that are listed already.
        keys += known_keys(inner, f"{key}.") if inner and inner is not model else [key]
    return tuple(keys)


def key_of(name: str, field: FieldInfo, prefix: str) -> str:
    return f"{prefix}{name}.{ANY_NAME}" if get_origin(field.annotation) is dict else prefix + name


def section_of(field: FieldInfo) -> type[BaseModel] | None:
    """The settings class whose keys lie under this field. A list of sections is one value."""
    kind = _bare(field.annotation)
    if get_origin(kind) is dict:
        kind = get_args(kind)[1]
    return kind if hasattr(kind, "model_fields") else None


def declared(field: FieldInfo) -> list[Any]:
    """What stands beside a field: the types within its own, its bounds, its `Unit` and its `Plausible` range."""

    def within(kind: Any) -> Iterator[Any]:
        yield kind
        for argument in get_args(kind):
            yield from within(argument)

    return [*within(field.annotation), *field.metadata]


def _named_like(key: str) -> list[str]:
    """The known keys, with the names that `key` uses in place of `ANY_NAME`."""
    given = dict(enumerate(key.split(".")))
    return [
        ".".join(given.get(place, part) if part == ANY_NAME else part for place, part in enumerate(known.split(".")))
        for known in known_keys()
    ]


def is_known(key: str) -> bool:
    """Whether `key` holds a value or a section."""
    key = current_name(key).replace("reward.backward.", "reward.", 1)
    return any(f"{known}.".startswith(f"{key}.") for known in _named_like(key))


def unknown_key(key: str, others: Collection[str] = ()) -> ConfigError:
    return unknown_choice("key", key, [*GROUPS, *_named_like(key), *others])


def takes_text(place: Place) -> bool:
    """Whether the value there is a name, a path or other text, whatever it looks like."""
    return _look_up(current_place(place))[0] is str


def keys_under(place: Place) -> list[str]:
    """The keys of the section there, which may be an item of a list."""
    return list(getattr(_look_up(place)[0], "model_fields", ()))


def field_at(place: Place) -> FieldInfo | None:
    """The field that holds the value there, or the list of which it is an item."""
    return _look_up(place)[1]


def unit_at(place: Place) -> str:
    field = field_at(place)
    return next((mark.symbol for mark in declared(field) if isinstance(mark, Unit)), "") if field else ""


def current_place(place: Place) -> Place:
    """Where the value belongs today, if one of the keys on the way was renamed."""
    names = tuple(itertools.takewhile(lambda part: isinstance(part, str) and "." not in part, place))
    return (*current_name(".".join(map(str, names))).split("."), *place[len(names) :]) if names else place


def _look_up(place: Place) -> tuple[Any, FieldInfo | None]:
    """The type and the field. The type is `Any` for an unknown key, and for the arguments of a user's own code."""
    kind: Any = Config
    field = None
    for part in place:
        if get_origin(kind) in (dict, tuple):
            kind = _bare(get_args(kind)[1 if get_origin(kind) is dict else 0])
        elif field := getattr(kind, "model_fields", {}).get(part):
            kind = _bare(field.annotation)
        else:
            return Any, None
    return kind, field


def _bare(kind: Any) -> Any:
    """A type without its constraints and its `None`."""
    if get_origin(kind) is Literal:
        return type(get_args(kind)[0])
    if get_origin(kind) in (Annotated, Union, UnionType):
        return _bare(next(each for each in get_args(kind) if each is not NoneType))
    return kind
