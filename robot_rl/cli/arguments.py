"""Checks on arguments that several commands share."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from robot_rl.core.errors import ConfigError
from robot_rl.data.episodes import EpisodeStore
from robot_rl.data.link.authentication import Signer
from robot_rl.outside.env import probe_spec
from robot_rl.outside.loading import load_expert
from robot_rl.processes.discovery import check_ros
from robot_rl.runs.sources import check_episodes
from robot_rl.settings.config import Config
from robot_rl.settings.loading import load_config, split_paths

TRAINING_KEYS = ("agent", "stop", "log", "fleet", "demo_episodes", "eval_episodes")
BASE_KEYS = ("agent=", "agent.base.")
"""How the overrides begin that describe a base, for a command that trains no agent on it."""
_ONLY_FOR = {"serve": ["serve"], "min_success": ["eval", "deploy", "accept"]}


def required(paths: Mapping[str, Path], key: str, meaning: str) -> Path:
    """The path given as `key=`."""
    if key not in paths:
        raise ConfigError(f"{key}= is missing: {meaning}.")
    return paths[key]


def refuse_unused(command: str, overrides: Sequence[str], unused: Sequence[str], hint: str = "") -> None:
    """A key that a command would ignore is a mistake worth hearing about."""
    for override in overrides:
        key = override.partition("=")[0]
        section = key.partition(".")[0]
        if section in unused or command not in _ONLY_FOR.get(section, [command]):
            raise ConfigError(f"robot-rl {command} does not use '{key}'. {hint}".strip())


def with_base_key(arguments: Sequence[str]) -> list[str]:
    """`base=` is not among the paths, since it may be a module's name or a server's address."""
    return [re.sub(r"^\+*base=(?=.)", "agent.base.policy=", each) for each in arguments]


def with_attendant(config: Config, overrides: Sequence[str]) -> Config:
    """A file alone, be it a policy's, a run's or the robot's, must never set a real arm moving."""
    if config.robot.kind == "twin" or any(override.startswith("robot.attended=") for override in overrides):
        return config
    return config.model_copy(update={"robot": config.robot.model_copy(update={"attended": True})})


def only_paths(command: str, arguments: Sequence[str], **meanings: str) -> list[Path]:
    """The paths of a command that takes these and nothing else."""
    paths, overrides = split_paths(arguments, meanings)
    if overrides:
        taken = " and ".join(f"{key}=" for key in meanings)
        raise ConfigError(f"robot-rl {command} takes only {taken}, not '{overrides[0]}'.")
    return [required(paths, key, meaning) for key, meaning in meanings.items()]


def check_out_folder(out: Path, config: Config) -> None:
    """Make the folder for new episodes, or check that they would fit those in it."""
    if out.is_file():
        raise ConfigError(f"out={out} is a file, not a folder.")
    check_episodes(EpisodeStore(out).episodes(), config)
    out.mkdir(parents=True, exist_ok=True)


def refuse_gym_task(command: str, config: Config, hint: str = "") -> None:
    """For the commands that need a cell's nodes."""
    if config.task.gym:
        raise ConfigError(
            f"robot-rl {command} drives an arm through ROS, and task={config.task.name} is a Gymnasium environment. "
            f"{hint}".strip()
        )


def check_environment(config: Config, demonstrate: bool) -> None:
    """Refuse a Gymnasium environment that cannot be made, or lacks a needed expert, before any folder is made."""
    if gym := config.task.gym:
        probe_spec(gym, config.task.rate_hz)
        if demonstrate:
            load_expert(gym)


def check_fleet(config: Config) -> None:
    """Refuse a bad key or peer before any folder is made."""
    fleet = config.fleet
    if fleet.key_file and config.transport != "ros":
        raise ConfigError("fleet.key_file joins a learner through ROS, so it needs transport=ros.")
    if fleet.key_file and (config.namespace or "").strip("/") == fleet.name:
        raise ConfigError(f"namespace={config.namespace} is the learner's, by fleet.name. Choose another for the cell.")
    if fleet.key_file and config.agent.method == "rl100":
        raise ConfigError("agent=rl100 takes turns with one cell, so it cannot run in a fleet.")
    if fleet.key_file and config.agent.steers:
        raise ConfigError("agent=dsrl takes its sizes from the base, which a fleet's learner has not.")
    Signer.read(fleet.key_file)
    fleet.routes()


def load_ros_config(command: str, overrides: Sequence[str], unused: Sequence[str]) -> Config:
    """The config of a command that works through topics only."""
    refuse_unused(command, overrides, unused)
    config = load_config(overrides)
    refuse_gym_task(command, config)
    if config.transport != "ros":
        raise ConfigError(f"robot-rl {command} works through topics, so it needs transport=ros.")
    check_ros()
    return config
