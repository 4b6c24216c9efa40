"""Whether a command's config fits that of a cell that is already running."""

from robot_rl.core.errors import RobotRLError
from robot_rl.core.settings import describe_differences
from robot_rl.settings.config import Config


def require_fit(cell: Config, asked: Config, arm: int = 0) -> None:
    """Raise `RobotRLError` if the cell that has this `arm` would not do what `asked` says. Its limits may be tighter.

    Two arms may share a cell or have one each. The first then has the task's name and all the cameras.
    """
    what, alone = "The second arm's cell" if arm else "The cell", not cell.task.second_arm
    asked = asked.arms[arm] if alone else asked
    if arm and alone:
        task = asked.task.model_copy(update={"name": cell.task.name, "two_way": cell.task.two_way})
        asked = asked.model_copy(update={"task": task, "camera": cell.camera})
    asked.spec.require_same(cell.spec, what)
    if cell.task.name != asked.task.name:
        raise RobotRLError(f"{what} runs task={cell.task.name}, not task={asked.task.name}.")
    changes = {
        f"task.{key}": values
        for key, values in cell.task.differences(asked.task).items()
        if key.startswith(("workspace.", "reset.", "second_arm."))
    }
    # Every limit is looser when it is larger.
    changes |= {
        f"safety.{key}": pair for key, pair in cell.safety.differences(asked.safety).items() if pair[0] > pair[1]
    }
    if changes:
        listed = describe_differences(changes)
        raise RobotRLError(f"{what}'s own limits and resets would apply, and {listed}. Give both the same.")
