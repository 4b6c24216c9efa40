"""Builds the twin that a config describes. Importing this loads MuJoCo."""

from robot_rl.core.errors import ConfigError
from robot_rl.settings.config import Config
from robot_rl.twin.cameras import aim_operator_view
from robot_rl.twin.simulation import Twin


def build_twin(config: Config) -> Twin:
    """Raises `ConfigError` if the task moves fingers that the scene's tool lacks, or is out of the arm's reach."""
    task = config.task
    twin = Twin(task.twin_scene(), task.gains, [arm.start for arm in task.arms], config.robot)
    if any(arm.moves_gripper for arm in task.arms) and not twin.arms[0].fingers:
        raise ConfigError(f"This task moves a gripper, and the tool of task.scene={task.scene} has none.")
    for arm, its_task in zip(twin.arms, task.arms, strict=True):
        arm.require_reach(its_task.reset_workspace)
    aim_operator_view(twin.model, task.workspace)
    return twin
