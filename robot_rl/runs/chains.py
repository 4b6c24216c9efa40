"""The skills that come before a task, by `task.after`."""

from pathlib import Path

from robot_rl.core.errors import ConfigError, DataError
from robot_rl.core.protocols import OWN_TASK
from robot_rl.core.scene import share_model
from robot_rl.runs.policies import find_policy
from robot_rl.runs.skills import with_own_detector
from robot_rl.settings.cell_tasks import on_cell, require_same_arms
from robot_rl.settings.config import Config
from robot_rl.settings.loading import load_config

MAX_LINKS = 8


def chained_tasks(config: Config) -> dict[str, Config]:
    """The config's own task, and then each one further back, under the path of its policy."""
    tasks, later = {OWN_TASK: config}, config
    while path := later.task.after:
        if path in tasks or len(tasks) == MAX_LINKS:
            raise ConfigError(f"task.after leads in a circle, or through more than {MAX_LINKS} skills, at {path}.")
        try:
            found = find_policy(Path(path))
        except DataError as error:
            raise ConfigError(f"task.after of task={later.task.name}: {error} Give another, or null.") from error
        trained = load_config([], found.config, runs_code_of=("task", "reward"))
        tasks[path] = later = on_cell(config, with_own_detector(found, trained))
        require_same_arms(config, later, f"task.after={path}")
        if config.robot.kind == "twin" and not share_model(config.task.twin_scene(), later.task.twin_scene()):
            raise ConfigError(f"task.after={path} has another scene than task={config.task.name}, and a twin has one.")
    return tasks
