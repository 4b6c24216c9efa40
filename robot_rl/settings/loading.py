"""Turns `key=value` overrides into a checked `Config`."""

import copy
import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml
from hydra import compose, initialize_config_dir
from hydra.errors import HydraException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from robot_rl.core.errors import ConfigError, unknown_choice
from robot_rl.core.plugins import MissingFileError
from robot_rl.core.settings import flatten
from robot_rl.settings.config import Config
from robot_rl.settings.keys import GROUPS, is_known, unknown_key
from robot_rl.settings.outside_defaults import apply_outside_defaults
from robot_rl.settings.overrides import apply_overrides, names_file, to_path
from robot_rl.settings.refusals import naming_lines, validate
from robot_rl.settings.rehearsal import rehearse
from robot_rl.settings.yaml_files import YamlFile
from robot_rl.twin.settings import SWITCHES

CONFIG_FOLDER = (Path(__file__).parents[1] / "config").resolve()
_MAX_OVERRIDE_LENGTH = 4096
_COMPOSITION_ORDER = ("teleop", "robot", "camera", "reward", "agent", "task")  # as in config.yaml


def split_paths(arguments: Sequence[str], path_keys: Collection[str]) -> tuple[dict[str, Path], list[str]]:
    """Take out the paths, which Hydra's grammar would mangle, and check that the other keys exist."""
    pairs, overrides = split_path_pairs(arguments, path_keys)
    return dict(pairs), overrides


def split_path_pairs(arguments: Sequence[str], path_keys: Collection[str]) -> tuple[list[tuple[str, Path]], list[str]]:
    """`split_paths` for a command that takes one key several times."""
    paths, overrides = [], []
    for argument in arguments:
        key, equals, value = argument.lstrip("+").partition("=")
        if len(argument) > _MAX_OVERRIDE_LENGTH:
            raise ConfigError(f"'{argument[:40]}...' is longer than {_MAX_OVERRIDE_LENGTH} characters.")
        if key.endswith(":") and (key[:-1] in path_keys or is_known(key[:-1])):
            raise ConfigError(f"'{argument}' is the form for ros2 launch. Write {key[:-1]}={value}.")
        if not equals:
            raise ConfigError(f"'{argument}' is not of the form key=value.")
        if key not in path_keys and not is_known(key):
            raise unknown_key(key, path_keys)
        if key not in path_keys:
            overrides.append(f"{key}={value}")
        elif not value:
            raise ConfigError(f"{key}= needs a path.")
        elif value != "null":
            paths.append((key, to_path(value)))
    return paths, overrides


def load_config(overrides: Sequence[str] = (), base: Mapping[str, Any] | None = None) -> Config:
    """Compose the groups and apply the values. With `base`, what is not overridden comes from it.

    A group's choice is a packaged name, or the path of a YAML file that holds the group's keys.
    """
    pairs = dict(override.split("=", 1) for override in split_paths(overrides, ())[1])
    chosen = {group: pairs.pop(group) for group in GROUPS if group in pairs}
    paths = {group: to_path(choice) for group, choice in chosen.items()}
    files = {
        group: _read_group(group, path) for group, path in paths.items() if path.suffix.lower() in (".yaml", ".yml")
    }
    groups = {group: _choice(group, choice) for group, choice in chosen.items() if group not in files}
    # A file builds on the packaged profile of its kind.
    groups |= {group: kind for group, file in files.items() if (kind := file[group].get("kind")) in _choices(group)}
    tree, packaged = _compose(groups)
    if base is not None:
        renewed = {group: tree[group] for group in chosen}
        if "robot" in chosen and ("robot" not in groups or _kind(tree) != _kind(base)):
            renewed["teleop"] = tree["teleop"]  # another kind of robot brings its own
        elif "robot" in chosen and "robot" not in files:
            # Naming the same kind again must not lose its arm, tool frame or payload. It sets only the switches.
            switches = {key: tree["robot"].get(key, 0.0) for key in SWITCHES}
            renewed["robot"] = {**base["robot"], **switches, "mismatch": tree["robot"].get("mismatch", {})}
        tree = copy.deepcopy({**base, **renewed})
    for group, file in files.items():
        if group not in groups and group != "agent":
            tree[group] = {}
        _merge(tree, file)
    apply_overrides(tree, pairs)
    apply_outside_defaults(tree, [*chosen, *pairs])
    if _kind(tree) != "twin" and isinstance(tree.get("agent"), dict):
        tree["agent"].setdefault("photometric", 1.0)  # real light changes unasked
    stored = [base] if isinstance(base, YamlFile) else []
    with naming_lines(tree, list(files.values()), [*stored, *packaged]):
        return _check(tree, base or {})


def _compose(groups: Mapping[str, str]) -> tuple[dict[str, Any], list[YamlFile]]:
    """The packaged values, and their files. Plain dicts, because OmegaConf would expand a `${...}` in a user's text."""
    try:
        with initialize_config_dir(str(CONFIG_FOLDER), version_base=None):
            composed = compose(
                "config", [f"{group}={name}" for group, name in groups.items()], return_hydra_config=True
            )
    except (yaml.YAMLError, HydraException, OmegaConfBaseException, UnicodeError) as error:
        for group, name in groups.items():
            YamlFile.read(CONFIG_FOLDER / group / f"{name}.yaml", group)  # its message names the line
        raise ConfigError(f"Cannot read a file in {CONFIG_FOLDER}: {' '.join(str(error).split())}") from error
    tree: Any = OmegaConf.to_container(composed)
    names = tree.pop("hydra")["runtime"]["choices"]
    # People edit these files too, and Hydra alone would take a serial with a leading zero for an octal number.
    files = [YamlFile.read(CONFIG_FOLDER / group / f"{names[group]}.yaml", group) for group in _COMPOSITION_ORDER]
    for group, file in zip(_COMPOSITION_ORDER, files, strict=True):
        for keys in (file, file[group]):
            keys.pop("defaults", None)
        _merge(tree, file)
    return tree, files


def _merge(tree: dict[str, Any], values: Mapping[str, Any]) -> None:
    for key, value in values.items():
        if isinstance(value, dict) and isinstance(tree.get(key), dict):
            _merge(tree[key], value)
        else:
            tree[key] = copy.deepcopy(value)


def _check(tree: dict[str, Any], base: Mapping[str, Any]) -> Config:
    try:
        config = validate(tree)
        rehearse(config)
        return config
    except MissingFileError as error:
        for key, value in flatten(base).items():
            if isinstance(value, str) and value.startswith(str(error.path)):
                hint = f"It was there in training. If it has moved, give {key}=FOLDER/{Path(value).name}."
                raise ConfigError(f"{error} {hint}") from error
        raise


def _kind(tree: Mapping[str, Any]) -> Any:
    robot = tree.get("robot")
    return robot.get("kind") if isinstance(robot, Mapping) else None


def _choices(group: str) -> list[str]:
    return [path.stem for path in (CONFIG_FOLDER / group).glob("*.yaml")]


def _choice(group: str, choice: str) -> str:
    if choice not in _choices(group):
        raise ConfigError(f"{unknown_choice(group, choice, _choices(group))} Or give the path of a .yaml file.")
    return choice


def _read_group(group: str, path: Path) -> YamlFile:
    file = YamlFile.read(path, group)
    if stray := next((key for key in file if key != group), None):
        message = f"a file given as {group}= holds only that group's keys, and '{stray}' lies outside '{group}'."
        raise file.error(file.lines[(stray,)], message)
    _anchor_paths(file, path.parent)
    return file


def _anchor_paths(keys: Any, folder: Path) -> None:
    """Make the files that a YAML file names relative to its folder, in place."""
    for key, value in keys.items() if isinstance(keys, dict) else enumerate(keys) if isinstance(keys, list) else ():
        if isinstance(value, str) and names_file(str(key), value):
            keys[key] = str(folder / os.path.expanduser(value))
        elif key not in ("options", "gym"):  # those are the user's own arguments
            _anchor_paths(value, folder)
