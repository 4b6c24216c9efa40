"""Reads the files that a choice such as `robot=ur` or `task=my_task.yaml` stands for, and lays them over each other."""

import copy
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from robot_rl.core.errors import ConfigError, unknown_choice
from robot_rl.settings.keys import GROUPS
from robot_rl.settings.overrides import names_file, to_path
from robot_rl.settings.yaml_files import YamlFile

CONFIG_FOLDER = (Path(__file__).parents[1] / "config").resolve()


class Composition:
    """The values of the `chosen` groups, and of the usual choice for each other group."""

    def __init__(self, chosen: Mapping[str, str], renamed: Mapping[tuple[str, str], str]) -> None:
        """`renamed` gives the packaged choice that stands for a group's name."""
        self._renamed = renamed
        root = YamlFile.read(CONFIG_FOLDER / "config.yaml")
        self.packaged = [root]
        self.own: dict[str, YamlFile] = {}
        """The user's file for each group that has one."""
        self._choices = _take_defaults(root, root)[1]
        usual = dict(self._choices)
        # Backwards, since a file may choose a group that config.yaml lists before its own.
        files = {group: self._read(group, chosen.get(group, self._choices[group])) for group in reversed(usual)}
        for group in GROUPS:
            if group not in files:
                raise ConfigError(f"{root.path} names no {group} in its defaults.")
        # A file may bring keys of other groups, as a task its cameras. They yield to an unusual choice of that group.
        unusual = [group for group in usual if chosen.get(group, usual[group]) != usual[group]]
        self.tree: dict[str, Any] = {}
        for layer in (
            root,
            *({group: file[group]} for group in usual if group not in unusual for file in files[group]),
            *(brought(file, group) for group in usual for file in files[group]),
            *({group: file[group]} for group in unusual for file in files[group]),
        ):
            merge(self.tree, layer)

    def _read(self, group: str, choice: str) -> list[YamlFile]:
        """The files of a choice, with those that it builds on first."""
        if (path := to_path(choice)).suffix.lower() not in (".yaml", ".yml"):
            return self._read_packaged(group, choice, ())
        file = self.own[group] = anchored(YamlFile.read(path, group))
        if (kind := file[group].get("kind")) in choices(group):
            unless_told = [kind]
        else:
            unless_told = ["default"] if group == "agent" and not _lists_defaults(file, group) else []
        return self._with_bases(group, file, unless_told, ())

    def _read_packaged(self, group: str, name: str, above: tuple[str, ...]) -> list[YamlFile]:
        name = self._renamed.get((group, name), name)
        if name not in choices(group):
            hint = "A file's defaults name packaged choices." if above else "Or give the path of a .yaml file."
            raise ConfigError(f"{unknown_choice(group, name, choices(group))} {hint}")
        file = YamlFile.read(CONFIG_FOLDER / group / f"{name}.yaml", group)
        if str(file.path) in above:
            raise ConfigError(f"{file.path} builds on itself. Check its defaults.")
        self.packaged.append(file)
        return self._with_bases(group, file, [], above)

    def _with_bases(self, group: str, file: YamlFile, unless_told: list[str], above: tuple[str, ...]) -> list[YamlFile]:
        names, others = _take_defaults(file, file if "defaults" in file else file[group])
        above = (*above, "" if file is self.own.get(group) else str(file.path))
        bases = [base for name in names or unless_told for base in self._read_packaged(group, name, above)]
        self._choices |= others
        return [*bases, file]


def choices(group: str) -> list[str]:
    return [path.stem for path in (CONFIG_FOLDER / group).glob("*.yaml")]


def brought(file: YamlFile, group: str) -> dict[str, Any]:
    """What a group's file says about the rest of the config."""
    return {key: value for key, value in file.items() if key != group}


def merge(tree: dict[str, Any], values: Mapping[str, Any]) -> None:
    for key, value in values.items():
        if isinstance(value, dict) and isinstance(tree.get(key), dict):
            merge(tree[key], value)
        else:
            tree[key] = copy.deepcopy(value)


def _lists_defaults(file: YamlFile, group: str) -> bool:
    return "defaults" in file or "defaults" in file[group]


def _take_defaults(file: YamlFile, keys: dict[str, Any]) -> tuple[list[str], dict[str, str]]:
    """Remove the list `defaults`. Returns the choices that it builds on, and those that it makes for other groups."""
    entries, names = keys.pop("defaults", None) or [], []
    others: dict[str, str] = {}
    for entry in entries if isinstance(entries, list) else [entries]:
        if isinstance(entry, dict):
            others |= {key.removeprefix("override").strip(" /"): str(name) for key, name in entry.items()}
        elif entry != "_self_":
            names.append(str(entry).removesuffix(".yaml"))
    for group in others.keys() - GROUPS:
        raise ConfigError(f"{file.path}: {unknown_choice('group in defaults', group, GROUPS)}")
    return names, others


def anchored(file: YamlFile) -> YamlFile:
    """The same, with the files that it names taken from its folder."""
    _anchor_paths(file, file.path.absolute().parent)
    return file


def _anchor_paths(keys: Any, folder: Path) -> None:
    for key, value in keys.items() if isinstance(keys, dict) else enumerate(keys) if isinstance(keys, list) else ():
        if isinstance(value, str) and names_file(str(key), value):
            keys[key] = str(folder / os.path.expanduser(value))
        elif key not in ("options", "gym"):  # those are the user's own arguments
            _anchor_paths(value, folder)
