"""Reports the keys that a user gave, and that have no effect in the chosen mode."""

import logging
from collections.abc import Iterator, Mapping
from typing import Any

from robot_rl.settings.config import Config
from robot_rl.settings.hardware import BRIDGED, JOINT_ARMS
from robot_rl.settings.keys import field_at

_log = logging.getLogger(__name__)


def report_unused(config: Config, given: Mapping[str, Any]) -> None:
    """`given` has dotted keys. One that merely repeats its default is passed over."""
    for key, value in given.items():
        field = field_at(tuple(key.split(".")))
        if field and field.default == (tuple(value) if isinstance(value, list) else value):
            continue
        for mode, keys in _unused(config):
            if any(f"{key}.".startswith(f"{unused}.") for unused in keys):
                _log.warning("%s has no effect with %s.", key, mode)
                break


def _unused(config: Config) -> Iterator[tuple[str, list[str]]]:
    """Each setting in force that leaves other keys unread, with those keys or their sections."""
    robot, teleop, agent = config.robot, config.teleop, config.agent
    if config.task.gym:
        yield f"the Gymnasium environment {config.task.gym.id}", ["safety", "robot.reflex_force", "robot.arm"]
        if not agent.takeover_penalty:
            yield f"the Gymnasium environment {config.task.gym.id}, where nobody takes over", ["agent.takeover_penalty"]
    if config.transport == "local":
        yield "transport=local", ["namespace", "rviz", "console.port", "recovery.restarts", "recovery.frozen_seconds"]
    if config.stop.robot_minutes:
        yield "stop.robot_minutes", ["stop.streak", "stop.give_up_minutes"]
    if robot.kind != "twin":
        yield f"robot={robot.kind}", ["robot.arm", "robot.flange", "robot.reflex_force", "robot.blank_cameras"]
    for kind in ("franka", *JOINT_ARMS):
        if robot.kind != kind:
            yield f"robot={robot.kind}", [f"robot.{kind}"]
    if robot.kind not in ("twin", *JOINT_ARMS):
        yield f"robot={robot.kind}", ["robot.joints"]
    if robot.kind not in BRIDGED:
        yield f"robot={robot.kind}", ["robot.bridge"]
    if robot.kind != "plugin":
        yield f"robot={robot.kind}", ["robot.options"]
    if "franka" not in (robot.kind, robot.gripper.kind):
        yield f"robot={robot.kind}", ["robot.host"]
    if not robot.has_driver:
        yield f"robot={robot.kind}", ["robot.gripper", "robot.tare"]
    if robot.kind == "twin" or not (robot.has_driver or agent.base.policy):
        yield f"robot={robot.kind}", ["robot.urdf"]
    if teleop.kind != "joy":
        yield f"teleop={teleop.kind}", ["teleop.topic", "teleop.axes"]
    if teleop.kind != "spacemouse":
        yield f"teleop={teleop.kind}", ["teleop.devices", "teleop.ports"]
    if teleop.kind != "leader":
        yield f"teleop={teleop.kind}", ["teleop.leader"]
    if teleop.kind != "plugin":
        yield f"teleop={teleop.kind}", ["teleop.options"]
    for name in config.camera.sources.keys() - config.camera.used_sources.keys():
        yield f"camera.names={list(config.camera.names)}", [f"camera.sources.{name}"]
    if agent.method != "rl100":
        yield f"agent.method={agent.method}", ["agent.rl100"]
    if agent.method in ("sac", "dsrl") and not agent.plugin:
        yield f"agent.method={agent.method}", ["agent.offline"]
    if not agent.improves_base:
        yield "no base policy", ["agent.base"]
    if agent.network.anchored:
        yield "agent.network.hindsight", ["agent.network.predict_goal", "agent.network.goal_only"]
        if agent.method == "sac" and not agent.plugin:
            yield "agent.network.hindsight, whose noise is fixed", ["agent.temperature", "agent.entropy_per_axis"]
        yield "agent.network.hindsight, which clones the gripper", ["agent.gripper_penalty"]
    else:
        yield "a diffusion policy", ["agent.network.hindsight"]
    if agent.network.backbone:
        yield f"agent.network.backbone={agent.network.backbone}", ["agent.network.channels"]
    else:
        yield "no agent.network.backbone", ["agent.cached_views"]
