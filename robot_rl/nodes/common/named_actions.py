"""Services whose requests carry a text, which a `Trigger` cannot. One standard service takes named values."""

from collections.abc import Callable, Mapping
from typing import Any

from rcl_interfaces.msg import SetParametersResult
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter

from robot_rl.core.errors import RobotError
from robot_rl.nodes.common.base import JobNode

VERDICT_SERVICE = "operator/_verdict"
"""The actor's. Each action is a verdict, and its text the index of the episode that it is for."""


def serve(node: JobNode, service: str, actions: Mapping[str, Callable[[str], str | None]]) -> None:
    """Offer each action by its name. A `RobotError` from one becomes a refusal."""

    def attempt(name: str, text: str) -> SetParametersResult:
        if name not in actions:
            return SetParametersResult(reason=f"There is no '{name}'. Choices: {', '.join(actions)}.")
        try:
            return SetParametersResult(reason=actions[name](text) or "", successful=True)
        except RobotError as error:
            return SetParametersResult(reason=str(error))

    def callback(request: Any, response: Any) -> Any:
        response.results = [attempt(each.name, each.value.string_value) for each in request.parameters]
        return response

    node.create_service(SetParameters, service, callback)


def request(action: str, text: str) -> Any:
    return SetParameters.Request(parameters=[Parameter(action, value=text).to_parameter_msg()])


def answer(reply: Any) -> str:
    """Raises `RobotError` if the reply is a refusal."""
    (result,) = reply.results
    if not result.successful:
        raise RobotError(result.reason)
    return result.reason
