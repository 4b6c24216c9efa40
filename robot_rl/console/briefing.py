"""What the page tells the operator of the task: what to do, and how an episode ends."""

from collections.abc import Collection

from robot_rl.core.goal import Goal
from robot_rl.core.scene import Scene

TEACHING = {
    "name": "A new task",
    "task": "Guide the tool to five places in turn, and press Continue at each.",
    "ending": "They become the task's goal, start and workspace.",
}
_JUDGES = {
    "sensor": "the success sensor fires",
    "pose": "the tool reaches its goal",
    "gripper": "the gripper's opening is right",
    "classifier": "the classifier sees it done",
    "function": "the reward function says so",
}


def state_task(name: str, goal: Goal | None, scene: Scene | None) -> str:
    """A scene states its task in the first line of its docstring. A real cell's may have only a name."""
    if scene and scene.__doc__:
        return scene.__doc__.strip().splitlines()[0]
    if goal:
        place = ", ".join(f"{axis} {1000 * value:.0f}" for axis, value in zip("xyz", goal.position, strict=True))
        return f"Bring the tool to within {1000 * goal.tolerance:g} mm of {place} mm."
    return f"The task is {name}."


def state_ending(sources: Collection[str], simulated: bool, seconds: float) -> str:
    """`sources` are the kinds that the reward draws on, and `seconds` the time limit."""
    judges = _JUDGES | ({"sensor": "that is done"} if simulated else {})
    named = [judges[kind] for kind in judges if kind in sources]
    if not named:
        return f"Press Success when it is done. An episode times out after {seconds:g} s."
    when = named[0] if len(named) == 1 else "its reward's conditions are met"
    return f"An episode succeeds when {when}, and times out after {seconds:g} s."
