"""`robot-rl teach`: guide the arm to a few poses, and get a task's file."""

from collections.abc import Sequence
from typing import Any

from robot_rl.cli.arguments import TRAINING_KEYS, load_ros_config, required
from robot_rl.core.errors import ConfigError
from robot_rl.data import container
from robot_rl.jobs import teaching
from robot_rl.processes.job import Job
from robot_rl.settings.loading import load_config, split_paths

_TEMPLATE = ["task=reach", "task.max_steps=150"]


def run(arguments: Sequence[str]) -> dict[str, Any]:
    paths, overrides = split_paths(arguments, ["out"])
    out = required(paths, "out", "the task's file, such as my_task.yaml")
    if out.suffix not in (".yaml", ".yml") or out.exists():
        raise ConfigError(f"out={out} must end in .yaml, and must not exist yet.")
    template = [] if any(override.startswith("task=") for override in overrides) else _TEMPLATE
    config = load_ros_config("teach", [*template, *overrides], [*TRAINING_KEYS, "episodes"])
    out.parent.mkdir(parents=True, exist_ok=True)
    from robot_rl.nodes.client.session import open_session
    from robot_rl.nodes.tools.teach import Teacher

    with open_session(Job.create("teach", config)) as session:
        marks = Teacher(session).run()
    container.write_atomically(out, teaching.to_yaml(teaching.task_keys(config, marks, out)))
    previews = {view: out.with_suffix(f".{view}.png") for view in config.camera.names}
    for view, path in previews.items():
        teaching.draw_preview(view, config.spec, marks, path)
    teaching.save_frames(config.spec, marks, out)
    try:
        name = load_config([f"task={out}", "robot=cell"]).task.name
    except ConfigError as error:
        raise ConfigError(f"{out} is written, but needs an edit: {error}") from error
    return {"out": str(out), "task": name, "previews": list(map(str, previews.values()))}
