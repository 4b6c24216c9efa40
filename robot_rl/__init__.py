"""Real-robot reinforcement learning for ROS 2.

The names in `__all__` are the whole public Python interface. They load on first use, so that importing
this package needs neither ROS, torch nor MuJoCo.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "make_env": "api",
    "Skill": "own_loop",
    "SkillClient": "nodes.client.skills",
    "Outcome": "skills.outcome",
    **dict.fromkeys(("ArmState", "Command"), "core.state"),
    "RobotEnv": "acting.env",
    **dict.fromkeys(("RobotRLError", "RobotError", "DeviceError"), "core.errors"),
    **dict.fromkeys(("ArmDriver", "ArmReport", "CameraDriver", "GripperDriver", "TeleopDriver"), "drivers.base"),
    **dict.fromkeys(("Agent", "Step"), "learning.agents.sac"),
    **dict.fromkeys(("Scene", "Truth", "Move"), "core.scene"),
    "RewardInput": "acting.rewards.own_function",
    "Gains": "core.spec",
    "Pose": "core.pose",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'robot_rl' has no attribute '{name}'")
    return getattr(import_module(f"robot_rl.{_HOMES[name]}"), name)
