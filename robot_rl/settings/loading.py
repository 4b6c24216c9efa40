"""Turns `key=value` overrides into a checked `Config`."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from robot_rl.core.errors import ConfigError
from robot_rl.core.plugins import MissingFileError
from robot_rl.core.settings import flatten
from robot_rl.settings.aliases import current_name, with_current_names
from robot_rl.settings.config import Config
from robot_rl.settings.groups import CONFIG_FOLDER as CONFIG_FOLDER
from robot_rl.settings.groups import Composition, brought, merge
from robot_rl.settings.gym_defaults import apply_gym_defaults
from robot_rl.settings.keys import GROUPS, is_known, unknown_key
from robot_rl.settings.overrides import apply_overrides, to_path
from robot_rl.settings.ranges import check_combinations, check_ranges
from robot_rl.settings.refusals import naming_lines, validate, value_at
from robot_rl.settings.rehearsal import rehearse
from robot_rl.settings.trust import code_in, remember, require_trust
from robot_rl.settings.unused import report_unused
from robot_rl.settings.yaml_files import YamlFile
from robot_rl.twin.settings import SWITCHES

_MAX_OVERRIDE_LENGTH = 4096
_FULL_RESIDUAL = 2.0
_GOAL_AGENT = {("agent", "default"): "goal"}


def split_paths(arguments: Sequence[str], path_keys: Collection[str]) -> tuple[dict[str, Path], list[str]]:
    """Take out the paths, which stay text, and check that the other keys exist."""
    pairs, overrides = split_path_pairs(arguments, path_keys)
    return dict(pairs), overrides


def split_path_pairs(arguments: Sequence[str], path_keys: Collection[str]) -> tuple[list[tuple[str, Path]], list[str]]:
    """`split_paths` for a command that takes one key several times."""
    paths, overrides = [], []
    for argument in arguments:
        key, equals, value = argument.lstrip("+").partition("=")
        key = current_name(key)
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


def load_config(
    overrides: Sequence[str] = (), base: Mapping[str, Any] | None = None, runs_code_of: Collection[str] = GROUPS
) -> Config:
    """Compose the groups and apply the values. With `base`, what is not overridden comes from it.

    A group's choice is a packaged name, or the path of a YAML file that holds the group's keys. `runs_code_of`
    lists the groups whose code the caller may run. Code that only `base` names in one of them must be trusted.
    """
    pairs = dict(override.split("=", 1) for override in split_paths(overrides, ())[1])
    chosen = {group: pairs.pop(group) for group in GROUPS if group in pairs}
    files = Composition(chosen, _GOAL_AGENT if _is_goal_agent(base or {}) else {})
    tree = files.tree if base is None else _renew(with_current_names(base), files, chosen)
    apply_overrides(tree, pairs)
    in_own_files = [key for file in files.own.values() for key in flatten(file)]
    starts = tuple(f"{key}." for key in (*pairs, *in_own_files))
    given = {key: value for key, value in flatten(tree).items() if f"{key}.".startswith(starts)}
    remember(code_in(files.tree) | code_in(given))
    # Whoever asks for the spec makes the Gymnasium environment.
    require_trust({group: tree.get(group) for group in runs_code_of} | {"task.gym": value_at(tree, ("task", "gym"))})
    others = [key for group, file in files.own.items() for key in flatten(brought(file, group))]
    apply_gym_defaults(tree, [*chosen, *pairs, *others])
    _apply_agent_defaults(tree)
    stored = [base] if isinstance(base, YamlFile) else []
    with naming_lines(tree, list(files.own.values()), [*stored, *files.packaged]):
        config = _check(tree, with_current_names(base or {}), rehearses="task" in runs_code_of)
    report_unused(config, given)
    return config


def _is_goal_agent(stored: Mapping[str, Any]) -> bool:
    """It was the default once, so a script that resumes such a run may still call it that."""
    network = value_at(stored, ("agent", "network"))
    return isinstance(network, Mapping) and bool(network.get("predict_goal")) and not network.get("hindsight")


def _apply_agent_defaults(tree: dict[str, Any]) -> None:
    """Those that follow from the robot, the task and a base."""
    agent, max_steps = tree.get("agent"), value_at(tree, ("task", "max_steps"))
    if not isinstance(agent, dict):
        return
    if _kind(tree) != "twin":
        agent.setdefault("photometric", 1.0)  # real light changes unasked
    has_base = isinstance(value_at(agent, ("base", "policy")), str) and agent.get("method", "sac") == "sac"
    if has_base and isinstance(network := agent.setdefault("network", {}), dict):
        network.setdefault("residual", _FULL_RESIDUAL)  # for an agent's file that only describes the base
    is_sparse = agent.get("value_range", True) is not None
    if is_sparse and isinstance(max_steps, int) and max_steps > 100:
        # A success at the last step is then worth as much at the first as in a short episode.
        agent.setdefault("discount", min(0.99, round(1 - 3 / max_steps, 2)))


def _renew(stored: dict[str, Any], files: Composition, chosen: Collection[str]) -> dict[str, Any]:
    """The stored values, but for the groups that are chosen anew and whatever else the user's own files say."""
    tree = stored | {group: files.tree[group] for group in chosen}
    if "robot" in chosen and _kind(tree) != _kind(stored):
        tree["teleop"] = files.tree["teleop"]  # another kind of robot brings its own
    elif "robot" in chosen and "robot" not in files.own:
        # Naming the same kind again must not lose its arm, tool frame or payload. It sets only the switches.
        switches = {key: tree["robot"].get(key, 0.0) for key in SWITCHES}
        tree["robot"] = {**stored["robot"], **switches, "mismatch": tree["robot"].get("mismatch", {})}
    for file in files.own.values():
        merge(tree, {key: value for key, value in file.items() if key not in chosen})
    return tree


def _check(tree: dict[str, Any], base: Mapping[str, Any], rehearses: bool) -> Config:
    try:
        check_ranges(tree, base)
        config = validate(tree)
        check_combinations(config, base)
        if rehearses:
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
