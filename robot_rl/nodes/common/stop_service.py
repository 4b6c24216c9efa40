"""How an actor stops, recovers and switches a controller. `controller/stop` and `controller/resume` are for people."""

from collections.abc import Callable

from rcl_interfaces.srv import SetParameters

from robot_rl.nodes.common import named_actions
from robot_rl.nodes.common.base import JobNode

_SERVICE = "controller/_latch"


def serve(node: JobNode, actions: dict[str, Callable[[str], None]]) -> None:
    """The controller's end. Each action's text is a reason, a stop's id or a task's name."""
    named_actions.serve(node, _SERVICE, actions)


class StopClient:
    """The actor's end, for the arm whose names start with `prefix`."""

    def __init__(self, node: JobNode, prefix: str) -> None:
        self._node, self.client = node, node.create_client(SetParameters, prefix + _SERVICE)

    def ask(self, action: str, text: str, seconds: float, watch: Callable[[], object] = lambda: None) -> None:
        """Raises `RobotError` if the controller refuses, or does not answer within `seconds`."""
        named_actions.answer(self._node.call(self.client, named_actions.request(action, text), seconds, watch))
