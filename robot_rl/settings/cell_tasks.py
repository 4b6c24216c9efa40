"""Several tasks on one cell: the skills that it serves, or those that lead up to the one in training."""

import logging
from collections.abc import Mapping

from robot_rl.core.errors import ConfigError
from robot_rl.core.scene import share_model
from robot_rl.core.settings import describe_differences
from robot_rl.core.spec import CameraSpec
from robot_rl.drivers.settings import SourceSettings
from robot_rl.settings.config import Config

Tasks = Mapping[str, Config]
"""By the name that selects each."""

_SAME_ROBOT = ("kind", "arm", "flange", "base_frame", "tool_frame", "franka.tool_", "blank_cameras")
_log = logging.getLogger(__name__)


def fullest(tasks: Tasks) -> Config:
    """The config by which the cell's nodes are built: the first with the most use for a gripper."""
    return max(tasks.values(), key=lambda config: (config.task.gripper, config.task.moves_gripper))


def on_cell(cell: Config, config: Config) -> Config:
    """`config`'s task, views, reward and limits, with all else from `cell`."""
    sources = config.camera.sources if cell.robot.kind == config.robot.kind else {}
    camera = config.camera.model_copy(update={"sources": sources | cell.camera.sources})
    own = {key: getattr(config, key) for key in ("task", "reward", "agent", "safety")}
    return cell.model_copy(update=own | {"camera": camera})


def require_same_arms(cell: Config, config: Config, what: str) -> None:
    """Raise `ConfigError` unless one set of nodes can run both tasks."""
    if len(cell.task.arms) != len(config.task.arms) or bool(cell.task.wrench) != bool(config.task.wrench):
        raise ConfigError(f"{what} and task={cell.task.name} differ in their number of arms, or in task.wrench.")


def require_same_devices(cell: Config, config: Config, what: str) -> None:
    """Raise `ConfigError` if `what` was trained on another robot than `cell`, or on another camera of one name."""
    robot = config.robot.differences(cell.robot)
    differences = {f"robot.{key}": pair for key, pair in robot.items() if key.startswith(_SAME_ROBOT)}
    for name in config.camera.used_sources.keys() & cell.camera.sources.keys():
        camera = config.camera.sources[name].differences(cell.camera.sources[name])
        differences |= {f"camera.sources.{name}.{key}": pair for key, pair in camera.items()}
    if differences:
        raise ConfigError(f"{what} is for another cell: {describe_differences(differences)}. Give one value for all.")


def warn_of_other_scenes(cell: Config, tasks: Tasks) -> None:
    if cell.robot.kind != "twin":
        return
    for config in tasks.values():
        if not share_model(cell.task.twin_scene(), config.task.twin_scene()):
            _log.warning(
                "A twin holds one scene, that of task=%s. The parts of task=%s are not in it.",
                *(cell.task.name, config.task.name),
            )


def camera_sources(tasks: Tasks) -> dict[str, SourceSettings]:
    """The cameras from which any task's views are cut."""
    return {name: source for config in tasks.values() for name, source in config.camera.used_sources.items()}


class CellViews:
    """Every view that the cell publishes. One whose name is taken by another crop or size gets `_2`, `_3` and so on."""

    def __init__(self, tasks: Tasks) -> None:
        self.views: dict[str, CameraSpec] = {}
        """By their names in topics."""
        self.topics = {
            task: {name: self._publish(name, view) for name, view in config.camera.views.items()}
            for task, config in tasks.items()
        }
        """For each task, from its own name for a view to that in topics."""

    def source_of(self, topic: str) -> str:
        return self.views[topic].source or topic

    def _publish(self, name: str, view: CameraSpec) -> str:
        topic, count = name, 1
        while self.views.setdefault(topic, view) != view:
            count += 1
            topic, view = f"{name}_{count}", view.model_copy(update={"source": view.source or name})
        return topic
