"""How an actor stops a controller and recovers it. `controller/stop` and `controller/resume` are for people.

A `Trigger` can carry neither a reason nor a stop's id. This is the one standard service that takes named values.
"""

from collections.abc import Callable
from typing import Any

from rcl_interfaces.msg import SetParametersResult
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter

from robot_rl.core.errors import RobotError
from robot_rl.nodes.common.base import JobNode

_SERVICE = "controller/_latch"


def serve(node: JobNode, actions: dict[str, Callable[[str], None]]) -> None:
    """Offer each action by its name. A `RobotError` from one becomes a refusal."""

    def attempt(name: str, text: str) -> SetParametersResult:
        if name not in actions:
            return SetParametersResult(reason=f"There is no '{name}'. Choices: {', '.join(actions)}.")
        try:
            actions[name](text)
        except RobotError as error:
            return SetParametersResult(reason=str(error))
        return SetParametersResult(successful=True)

    def callback(request: Any, response: Any) -> Any:
        response.results = [attempt(each.name, each.value.string_value) for each in request.parameters]
        return response

    node.create_service(SetParameters, _SERVICE, callback)


class StopClient:
    """The actor's end, for the arm whose names start with `prefix`."""

    def __init__(self, node: JobNode, prefix: str) -> None:
        self._node, self.client = node, node.create_client(SetParameters, prefix + _SERVICE)

    def ask(self, action: str, text: str, seconds: float, watch: Callable[[], object] = lambda: None) -> None:
        """Raises `RobotError` if the controller refuses, or does not answer within `seconds`."""
        request = SetParameters.Request(parameters=[Parameter(action, value=text).to_parameter_msg()])
        (result,) = self._node.call(self.client, request, seconds, watch).results
        if not result.successful:
            raise RobotError(result.reason)
