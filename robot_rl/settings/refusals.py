"""Checks a config, and says which key is at fault, and on which line of which file."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from pydantic import ValidationError

from robot_rl.core.errors import ConfigError, unknown_choice
from robot_rl.settings.config import Config
from robot_rl.settings.keys import Place, is_known, keys_under, unit_at, unknown_key
from robot_rl.settings.yaml_files import YamlFile

_ABSENT = object()


class RefusedError(ConfigError):
    """What is at `place` is wrong: one key or value `alone`, or else how the keys of that section go together."""

    def __init__(self, message: str, place: Place = (), alone: bool = False) -> None:
        super().__init__(message)
        self.place, self.alone = place, alone


def validate(tree: Any) -> Config:
    """Check a nested mapping, and name the first key at fault."""
    try:
        config = Config.model_validate(tree)
    except ValidationError as failure:
        # A misspelt key is also a missing one, and the spelling is the cause.
        error = min(failure.errors(), key=lambda each: each["type"] != "extra_forbidden")
        alone = error["type"] == "extra_forbidden" or not isinstance(error["input"], dict)
        place = error["loc"][:-1] if error["type"] == "missing" else error["loc"]
        raise RefusedError(_describe(error), place, alone) from failure
    # Pydantic would read `true` as the number 1.
    taken = config.model_dump()
    for place, value in leaves(tree):
        if isinstance(value, bool) and not isinstance(value_at(taken, place), bool):
            raise RefusedError(f"{dotted(place)}={str(value).lower()} is refused: it should be a number.", place, True)
    return config


@contextmanager
def naming_lines(tree: Mapping[str, Any], given: Sequence[YamlFile], others: Sequence[YamlFile]) -> Iterator[None]:
    """Put a file and a line before a `ConfigError` about `tree`, where a value from that file is at fault.

    The `given` files are the user's own. The `others` were sound once, so they are named only for a value that is wrong
    by itself, and not for one that does not go with what the user gave.
    """
    try:
        yield
    except ConfigError as error:
        refused = error if isinstance(error, RefusedError) else RefusedError(str(error))
        for file in (*given, *others) if refused.alone else given:
            place = refused.place if refused.alone else _subject(file, refused)
            if place in file.lines and _in_force(file, place, tree):
                raise file.error(file.lines[place], str(error)) from error
        raise


def _describe(error: Any) -> str:
    place, kind, value = error["loc"], error["type"], error["input"]
    key = dotted(place)
    if kind == "extra_forbidden":
        return _describe_unknown(place)
    if kind == "missing" and isinstance(place[-1], str):
        return f"{key} is missing."
    if kind == "literal_error" and (choices := error["ctx"]["expected"].split("'")[1::2]):
        return str(unknown_choice(key, str(value), choices))
    reason = error["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    if kind == "missing":
        reason = "it has too few items"
    elif kind == "model_type":
        reason = f"it should hold keys such as '{keys_under(place)[0]}', indented below it"
    elif kind == "tuple_type":
        reason = "it should be a list in brackets"
    elif kind.startswith(("greater_than", "less_than")):
        reason = f"{reason} {unit_at(place)}".strip()
    given = "" if isinstance(value, dict) else f"={'null' if value is None else value}"
    return f"{key}{given} is refused: {reason}.".replace("\n", "\\n")


def _describe_unknown(place: Place) -> str:
    key, name = dotted(place), str(place[-1])
    if "." in name and (is_known(key) or is_known(name)):
        return f"'{name}' is the form for the command line. In a file, indent each key below its section."
    if any(isinstance(part, int) for part in place):
        return str(unknown_choice(f"key in {dotted(place[:-1])}", name, keys_under(place[:-1])))
    return str(unknown_key(key))


def _subject(file: YamlFile, refused: RefusedError) -> Place:
    """The key of `file` that a message about several keys names first, itself or by its value. Else their section."""
    message, section = str(refused).rpartition(" is refused: ")[2], refused.place
    mentions = [
        (word.start(), (*start, *word[0].split(".")))
        for word in re.finditer(r"\w+(\.\w+)*", message)
        for start in ((), section)
        if start or "." in word[0]
    ]
    for place, value in leaves(file):
        if isinstance(value, str) and value and place[: len(section)] == section:
            shown = value.partition(".py:")[0] if value.startswith("/") else f"'{value}'"
            mentions.append((message.find(shown), place))
    known = [(at, place) for at, place in mentions if at >= 0 and place in file.lines]
    return min(known, key=lambda mention: mention[0])[1] if known else section


def _in_force(file: YamlFile, place: Place, tree: Mapping[str, Any]) -> bool:
    """Whether no override or other file has replaced what `file` has there."""
    held = leaves(value_at(file, place), place)
    # By their spelling, because NaN does not equal itself.
    return all(repr(value) == repr(value_at(tree, inner)) for inner, value in held)


def leaves(tree: Any, place: Place = ()) -> Iterator[tuple[Place, Any]]:
    if isinstance(tree, dict | list | tuple):
        for part, value in tree.items() if isinstance(tree, dict) else enumerate(tree):
            yield from leaves(value, (*place, part))
    else:
        yield place, tree


def value_at(tree: Any, place: Place) -> Any:
    try:
        for part in place:
            tree = tree[part]
    except (LookupError, TypeError):
        return _ABSENT
    return tree


def dotted(place: Place) -> str:
    return ".".join(part for part in place if isinstance(part, str))
