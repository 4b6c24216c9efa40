"""`robot-rl serve`: keep skills loaded on one cell, for other programs to call, until a signal stops it."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from robot_rl.cli.arguments import TRAINING_KEYS, refuse_unused
from robot_rl.cli.trials import configure_trials
from robot_rl.core.errors import ConfigError, DataError, unknown_choice
from robot_rl.core.settings import ROS_NAME
from robot_rl.data.episodes import EpisodeStore
from robot_rl.jobs.rewards import check_reward
from robot_rl.processes.job import Job
from robot_rl.processes.supervisor import Supervisor
from robot_rl.runs.lineage import Lineage
from robot_rl.runs.locks import lock_folder
from robot_rl.runs.policies import NOT_INHERITED, find_policy
from robot_rl.runs.skills import with_own_detector
from robot_rl.settings import cell_tasks
from robot_rl.settings.config import Config
from robot_rl.settings.loading import split_paths
from robot_rl.settings.overrides import to_path

_PREFIX, _DEFAULT_OUT = "skills.", Path("runs", "served")
_MAX_SKILLS, _MAX_NAME = 64, 64


def run(arguments: Sequence[str]) -> dict[str, Any]:
    job, policies = plan(arguments)
    if job.config.transport != "ros":
        raise ConfigError("robot-rl serve is called through services, so it needs transport=ros.")
    assert job.folder
    lock = lock_folder(job.folder, "serving from")
    try:
        begin_lineages(job, policies)
        Supervisor(job, lock=lock).wait()
    finally:
        os.close(lock)
    return {"skills": [*job.tasks, *job.chains], "namespace": job.namespace, "out": str(job.folder)}


def plan(arguments: Sequence[str]) -> tuple[Job, dict[str, Path]]:
    """The job, and each skill's policy. Nothing is written."""
    paths, overrides = split_paths([each for each in arguments if not each.startswith(_PREFIX)], ["out"])
    refuse_unused("serve", overrides, [*TRAINING_KEYS, "episodes"])
    policies, chains = _skills([each for each in arguments if each.startswith(_PREFIX)])
    own = {name: _configure(path, overrides) for name, path in policies.items()}
    cell = cell_tasks.fullest(own)
    cell = cell.model_copy(
        update={"camera": cell.camera.model_copy(update={"sources": cell_tasks.camera_sources(own)})}
    )
    for name, config in own.items():
        cell_tasks.require_same_arms(cell, config, f"The skill {name}")
        cell_tasks.require_same_devices(cell, config, f"The skill {name}")
    tasks = {name: cell_tasks.on_cell(cell, config) for name, config in own.items()}
    cell_tasks.warn_of_other_scenes(cell, tasks)
    out = paths.get("out", _DEFAULT_OUT.absolute())
    for name, config in tasks.items():
        _check_folder(out / name, config)
    # A caller must know where to look, and a twin's own names are safe only where no arm is.
    cell = cell.model_copy(update={"namespace": cell.namespace or ("twin" if cell.robot.kind == "twin" else None)})
    return Job.create("serve", cell, tasks=tasks, chains=chains, folder=out), policies


def begin_lineages(job: Job, policies: Mapping[str, Path]) -> None:
    assert job.folder
    for name, path in policies.items():
        Lineage(job.folder / name).begin(find_policy(path).path)


def _skills(arguments: Sequence[str]) -> tuple[dict[str, Path], dict[str, tuple[str, ...]]]:
    """The policies and the chains, by name."""
    policies, chains = dict[str, Path](), dict[str, tuple[str, ...]]()
    if len(arguments) > _MAX_SKILLS:
        raise ConfigError(f"robot-rl serve takes at most {_MAX_SKILLS} skills, not {len(arguments)}.")
    for argument in arguments:
        name, _, value = argument.removeprefix(_PREFIX).partition("=")
        if not (value and len(name) <= _MAX_NAME and re.fullmatch(ROS_NAME, name)):
            raise ConfigError(
                f"'{argument[:200]}' is not of the form skills.NAME=POLICY. A name holds up to {_MAX_NAME} letters, "
                "digits and single underscores, and starts with a letter."
            )
        if name in policies or name in chains:
            raise ConfigError(f"skills.{name} is given twice.")
        if value.startswith("[") and value.endswith("]"):
            chains[name] = tuple(link.strip() for link in value[1:-1].split(","))
        else:
            policies[name] = to_path(value)
    if not policies:
        raise ConfigError("skills.NAME= is missing: a run folder or a policy file, under a name of your choice.")
    for name, links in chains.items():
        for link in set(links) - policies.keys():
            raise unknown_choice(f"skill in the chain {name}", link, policies)
    return policies, chains


def _configure(path: Path, overrides: Sequence[str]) -> Config:
    found = find_policy(path)
    found.require_trusted_base()
    config = configure_trials("serve", {**found.config, **NOT_INHERITED}, overrides).without_after()
    config.spec.require_same(found.spec, f"The policy {found.path}")
    config = with_own_detector(found, config)
    check_reward(config)
    return config


def _check_folder(folder: Path, config: Config) -> None:
    """Training takes a folder whole, so it must not mix tasks."""
    for stored in EpisodeStore(folder).episodes()[:1]:
        if (stored.info.task, stored.info.spec) != (config.task.name, config.spec):
            raise DataError(f"{folder} holds episodes of another task, or of other views. Move it, or give an out=.")
