"""The steps from nothing to a skill. Each is an ordinary command, and is done once its file is there."""

import shlex
import uuid
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from robot_rl.console.guide import StepName
from robot_rl.core.errors import ConfigError, unknown_choice
from robot_rl.core.spec import CropBox
from robot_rl.data import container
from robot_rl.data.episodes import EpisodeStore
from robot_rl.jobs import teaching
from robot_rl.processes.command import Command
from robot_rl.runs.run_folder import RunFolder
from robot_rl.settings.config import Config
from robot_rl.settings.loading import load_config
from robot_rl.settings.yaml_files import dump

_TITLES: dict[StepName, tuple[str, str]] = {
    "check": ("Check the cell", "Nothing moves. Until a task is taught, the tool may be outside its workspace."),
    "teach": ("Teach the task", "Guide the arm to the goal, the start and the corners of its workspace."),
    "crops": ("Choose the crops", "Drag a box round what matters on each picture. A tight one learns sooner."),
    "demos": ("Record demos", "Do the task yourself. You can practise first, with no time limit."),
    "train": ("Train", "Watch the arm, and take over when the page says so."),
    "export": ("Export the skill", "One file, which robot-rl serve runs for your other programs."),
}


class Guide:
    """`overrides` go to every command that takes them, and `training` to `train` alone."""

    def __init__(self, out: Path, overrides: Sequence[str], training: Sequence[str], port: int) -> None:
        """The steps serve their own consoles on `port`."""
        self._task, self._cameras, self._demos = out / "task.yaml", out / "cameras.yaml", out / "demos"
        self._run, self._skill = RunFolder(out / "run"), out / "skill.onnx"
        self._overrides, self._training, self._port = overrides, training, port
        self._config = load_config(overrides)
        # A twin's cell must not share the root namespace with an arm nearby.
        is_unnamed_twin = self._config.robot.kind == "twin" and not self._config.namespace
        self._namespace = [f"namespace=twin_{uuid.uuid4().hex[:8]}"] if is_unnamed_twin else []
        self._commands: dict[StepName, list[Command]] = {}

    def describe(self) -> list[dict[str, Any]]:
        steps = []
        for name, (title, hint) in _TITLES.items():
            command = self._commands[name][-1] if name in self._commands else None
            lines = [shlex.join(["robot-rl", *arguments]) for arguments in self._arguments(name)]
            steps.append(
                {"name": name, "title": title, "hint": hint, "commands": lines, "done": self._is_done(name)}
                | {"obstacle": self._obstacle(name), **(command.describe() if command else {})}
            )
        steps[list(_TITLES).index("crops")] |= self._describe_crops()
        return steps

    def start(self, name: StepName) -> None:
        """A repeat does nothing. Raises `ConfigError` if the step cannot run now."""
        if self._running() == name:
            return
        if obstacle := self._obstacle(name) or ("" if self._arguments(name) else "This step runs no command."):
            raise ConfigError(obstacle)
        self._commands[name] = [Command(arguments) for arguments in self._arguments(name)]

    def stop(self) -> None:
        """As Ctrl-C: the arm holds, and everything is saved."""
        for commands in self._commands.values():
            for command in commands:
                command.interrupt()

    def poll(self) -> None:
        """Call it often. A step's last command decides when the others end."""
        for *others, last in self._commands.values():
            for command in others if not last.running else ():
                command.interrupt()

    def close(self) -> None:
        self.stop()
        for commands in self._commands.values():
            for command in commands:
                command.close()

    def frame(self, source: str, mark: str) -> Path:
        if source not in (sources := set(map(self._config.spec.source_of, self._config.camera.names))):
            raise unknown_choice("camera", source, sources)
        if mark not in teaching.SHOWN_MARKS:
            raise unknown_choice("place", mark, teaching.SHOWN_MARKS)
        return teaching.frame_path(self._task, source, mark)

    def crop(self, boxes: Mapping[str, CropBox]) -> None:
        """Write the cameras' file, with these views' boxes."""
        if obstacle := self._obstacle("crops"):
            raise ConfigError(obstacle)
        camera = self._camera_config().camera
        keys = camera.model_dump(mode="json", exclude_unset=True)
        for view, box in boxes.items():
            if view not in camera.names:
                raise unknown_choice("view", view, camera.names)
            keys.setdefault("crops", {}).setdefault(view, {})["box"] = list(box)
        container.write_atomically(self._cameras, dump(keys, short_lists=True))

    def _arguments(self, name: StepName) -> list[list[str]]:
        """Those of each of the step's commands."""
        cell, console = self._cell_keys(), f"console.port={self._port}"
        alone, given = ([key for key in keys if not key.startswith("episodes=")] for keys in (cell, self._overrides))
        commands: dict[StepName, list[list[str]]] = {
            "check": [["cell", *alone, *self._namespace, console], ["doctor", *alone, *self._namespace]],
            "teach": [["teach", *given, f"out={self._task}", console]],
            "crops": [],
            "demos": [["record", *cell, f"out={self._demos}", console]],
            "train": [["train", *alone, *self._training, f"demos={self._demos}", f"run_dir={self._run.path}", console]],
            "export": [["export", f"policy={self._run.path}", f"out={self._skill}"]],
        }
        return commands[name]

    def _cell_keys(self) -> list[str]:
        """A file that a step has written takes the place of what was given for its group."""
        files = {group: path for group, path in (("task", self._task), ("camera", self._cameras)) if path.exists()}
        kept = [key for key in self._overrides if key.partition("=")[0].partition(".")[0] not in files]
        return [*kept, *(f"{group}={path}" for group, path in files.items())]

    def _camera_config(self) -> Config:
        return load_config(self._cell_keys()) if self._cameras.exists() else self._config

    def _describe_crops(self) -> dict[str, Any]:
        spec = self._camera_config().spec
        views = [
            {"name": name, "source": spec.source_of(name), "crop": view.crop}
            for name, view in spec.cameras.items()
            if self.frame(spec.source_of(name), teaching.SHOWN_MARKS[0]).exists()
        ]
        return {"views": views, "marks": teaching.SHOWN_MARKS, "commands": [shlex.quote(f"camera={self._cameras}")]}

    def _running(self) -> StepName | None:
        return next((name for name, commands in self._commands.items() if any(c.running for c in commands)), None)

    def _has_demos(self) -> bool:
        return bool(EpisodeStore(self._demos).paths())

    def _is_done(self, name: StepName) -> bool:
        if name == "check":
            return name in self._commands and self._commands[name][-1].succeeded
        if name == "demos":
            return len(EpisodeStore(self._demos).paths()) >= (self._config.episodes or 20)
        return {"teach": self._task, "crops": self._cameras, "train": self._run.policy, "export": self._skill}[
            name
        ].exists()

    def _obstacle(self, name: StepName) -> str:
        """Why the step cannot be done now; empty if it can."""
        has_task = self._task.exists() or any(key.startswith("task=") for key in self._overrides)
        if (running := self._running()) and running != name:
            return f"Another step is running: {_TITLES[running][0]}."
        if name in ("teach", "crops") and self._has_demos():
            return f"The demos were recorded with the present ones. To change them, move {self._demos} away."
        obstacles = {
            "teach": self._task.exists() and f"To teach it again, delete {self._task}.",
            "crops": not self._task.exists()
            and "Teaching the task takes the pictures. Without crops, views are whole.",
            "demos": not has_task and "Teach the task first.",
            "train": not self._has_demos() and "Record demos first.",
            "export": not self._run.policy.exists() and "Train first.",
        }
        return obstacles.get(name) or ""
