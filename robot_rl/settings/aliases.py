"""Keys that were renamed. Their old names work for good: in overrides, in files and in stored runs and policies."""

import copy
from collections.abc import Mapping
from typing import Any

from robot_rl.core.errors import ConfigError

RENAMED: dict[str, str] = {}
"""From an old dotted key, or a whole section, to today's."""


def current_name(key: str) -> str:
    for old, new in RENAMED.items():
        if f"{key}.".startswith(f"{old}."):
            return new + key.removeprefix(old)
    return key


def with_current_names(tree: Mapping[str, Any]) -> dict[str, Any]:
    """A copy of nested settings, in which each renamed key has moved to today's place."""
    renamed = copy.deepcopy(dict(tree))
    for old, new in RENAMED.items():
        (*old_sections, old_name), (*new_sections, new_name) = old.split("."), new.split(".")
        source: Any = renamed
        for section in old_sections:
            source = source.get(section) if isinstance(source, dict) else None
        if isinstance(source, dict) and old_name in source:
            value, target = source.pop(old_name), section_at(renamed, new_sections)
            if target.setdefault(new_name, value) is not value:
                raise ConfigError(f"{old} is the old name of {new}, and both are given. Keep {new}.")
    return renamed


def section_at(tree: dict[str, Any], sections: list[str]) -> dict[str, Any]:
    """The mapping there, which is made if need be."""
    for section in sections:
        if not isinstance(tree.get(section), dict):
            tree[section] = {}
        tree = tree[section]
    return tree
