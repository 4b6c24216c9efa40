"""The defaults that change when the task is a Gymnasium environment."""

from collections.abc import Collection
from typing import Any

_DENSE_MINUTES = 10.0


def apply_gym_defaults(tree: Any, given: Collection[str]) -> None:
    """Change an unchecked config in place, so that `task=` is all it needs. What is `given` stays, to be checked."""
    task = tree.get("task")
    gym = task.get("gym") if isinstance(task, dict) else None
    if not isinstance(gym, dict):
        return
    if "transport" not in given:
        tree["transport"] = "local"
    if not any(key.partition(".")[0] == "camera" for key in given):
        tree["camera"] = {"names": []}
    if isinstance(tree.get("agent"), dict):
        tree["agent"]["takeover_penalty"] = 0  # nobody takes over, so values need no room for it
    if not gym.get("expert"):
        tree.setdefault("demo_episodes", 0)
    if gym.get("success") is None:
        agent, stop = tree.get("agent"), tree.setdefault("stop", {})
        if isinstance(agent, dict) and "agent.value_range" not in given and agent.get("value_range", [0, 1]) == [0, 1]:
            agent["value_range"] = None
        # Without successes no streak can end the run.
        if isinstance(stop, dict):
            stop.setdefault("robot_minutes", _DENSE_MINUTES)
