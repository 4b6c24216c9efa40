"""A service call that the arm's 50 Hz loop does not wait for."""

from typing import Any

from robot_rl.nodes.common.base import JobNode

_ANSWER_SECONDS = 2.0


class PendingCall:
    """Its reply arrives as the node spins."""

    def __init__(self, node: JobNode, client: Any, request: Any) -> None:
        self._node, self._future = node, client.call_async(request)
        self._due = node.clock.steady() + _ANSWER_SECONDS

    @property
    def over(self) -> bool:
        """Whether it is answered, or too late for that."""
        return self._future.done() or self._node.clock.steady() > self._due

    @property
    def reply(self) -> Any:
        """None without an answer."""
        return self._future.result() if self._future.done() else None

    def wait(self) -> None:
        self._node.spin_until(self._future.done, _ANSWER_SECONDS)
