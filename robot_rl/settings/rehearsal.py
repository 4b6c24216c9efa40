"""Tries a user's own scene or arm once, so that a mistake shows before a folder is made or a node is started."""

from robot_rl.core.errors import ConfigError
from robot_rl.settings.config import Config
from robot_rl.twin.scenes import PACKAGED
from robot_rl.twin.settings import TwinSettings


def rehearse(config: Config) -> None:
    """Raises `RobotRLError` if the twin cannot be built, or one of the scene's methods fails at a start."""
    task, robot = config.task, config.robot
    if task.gym:
        return
    if robot.kind == "twin" or config.teleop.kind == "simulated":
        scene = task.twin_scene()
        if robot.kind == "twin" and (scene.second_base is None) != (task.second_arm is None):
            raise ConfigError("task.second_arm and the scene's second_base go together: give both or neither.")
    usual = task.scene in (None, *PACKAGED) and robot.arm == TwinSettings().arm
    if usual or robot.kind != "twin":
        return
    # Only now, because MuJoCo takes a while to load.
    from robot_rl.settings.twins import build_twin
    from robot_rl.twin.cameras import check_views

    twin, spec = build_twin(config), config.spec
    views = {name: view for name, view in spec.cameras.items() if spec.source_of(name) not in config.camera.sources}
    check_views(twin.model, views)
    truth = twin.truth()
    twin.succeeded()
    twin.scene.distance(truth)
    for arm, tool in enumerate(truth.tools):
        twin.scene.expert(truth, tool, arm)
