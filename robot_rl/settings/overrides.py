"""Reads the values of `key=value` overrides, by Hydra's grammar."""

import copy
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from robot_rl.core.errors import ConfigError
from robot_rl.core.plugins import is_reference, is_server
from robot_rl.core.settings import flatten
from robot_rl.settings.aliases import current_name, section_at
from robot_rl.settings.keys import takes_text

_OWN_FILE = re.compile(r".+\.(py:\w+|xml|urdf)")
_REFERENCE = re.compile(r"\$\{([\w.]+)\}")


def to_path(value: str) -> Path:
    return Path(os.path.expanduser(_unquoted(value))).absolute()


def names_file(key: str, value: str) -> bool:
    """Whether `value` is a path, under a key whose last part is `key`."""
    if key in ("scene", "arm", "urdf", "function", "plugin"):
        return bool(_OWN_FILE.fullmatch(value))
    if key == "policy":
        return bool(_OWN_FILE.fullmatch(value)) if is_reference(value) else bool(value) and not is_server(value)
    return bool(value) if key in ("path", "key_file", "calibration", "after") else key == "backbone" and "/" in value


def apply_overrides(tree: dict[str, Any], pairs: Mapping[str, str]) -> None:
    """Set each dotted key, in place. `${other.key}` stands for that key's value, except where a key takes text."""
    references = {}
    for key, text in pairs.items():
        if (reference := _REFERENCE.fullmatch(text)) and not takes_text(tuple(key.split("."))):
            references[key] = current_name(reference[1])
        else:
            _set(tree, key, _parse(key, text))
    for key, other in references.items():
        values = flatten(tree)
        if other not in values:
            raise ConfigError(f"{key}={pairs[key]} is refused: no file or override sets '{other}'.")
        _set(tree, key, copy.deepcopy(values[other]))


def _set(tree: dict[str, Any], key: str, value: Any) -> None:
    *sections, last = key.split(".")
    section_at(tree, sections)[last] = value


def _parse(key: str, text: str) -> Any:
    place = tuple(key.split("."))
    if text == "null":
        return None
    if names_file(place[-1], _unquoted(text)) or (place[-1] == "backbone" and os.path.isdir(text)):
        return str(to_path(text))  # the nodes run in another folder
    if takes_text(place) or place[-1] == "serial":
        return _unquoted(text)
    # Only now, since nodes read no overrides. YAML cannot stand in: it has no {a:1}, and takes "no" for false.
    from hydra.core.override_parser.overrides_parser import OverridesParser
    from hydra.errors import HydraException

    try:
        override = OverridesParser.create().parse_override(f"{key}={text}")
    except HydraException as error:
        if not text.startswith(("[", "{")):
            return _unquoted(text)  # Hydra's grammar has no accents, and a plug-in's option may
        reason = f"{str(error).splitlines()[0]}. Close each bracket, and put text within them in quotes"
        raise ConfigError(f"Cannot read the value in '{key}={text}': {reason}.") from error
    if override.is_sweep_override():
        raise ConfigError(f"'{key}={text}' holds several values. Write a decimal as 0.5 and a list as [1,2].")
    return override.value()


def _unquoted(text: str) -> str:
    """Without the quotes that were put round it for Hydra's sake."""
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"" else text
