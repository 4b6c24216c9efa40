"""What the console asks of a cell."""

import asyncio
import contextlib
from collections.abc import Callable
from typing import Any

from rcl_interfaces.srv import SetParameters
from std_srvs.srv import Trigger

from robot_rl.acting.operator_requests import REQUESTS, VERDICTS
from robot_rl.core.errors import RobotError
from robot_rl.nodes.common import named_actions
from robot_rl.nodes.common.base import JobNode
from robot_rl.processes.job import arm_prefixes

_ANSWER_SECONDS, _STOP_SECONDS, _REPEAT_SECONDS, _POLL_SECONDS = 2.0, 4.0, 0.1, 0.01
_CONTROLLER = {"stop": "controller/stop", "release": "controller/resume"}


class Requests:
    """Calls services without blocking. Someone else spins the node. `stopped` says whether any controller is."""

    def __init__(self, node: JobNode, stopped: Callable[[], bool], awaits_confirmation: Callable[[], bool]) -> None:
        self._node, self._stopped, self._awaits_confirmation = node, stopped, awaits_confirmation
        self._verdicts = node.create_client(SetParameters, named_actions.VERDICT_SERVICE)
        self._triggers = {name: [node.create_client(Trigger, f"operator/{name}")] for name in REQUESTS}
        for name, service in _CONTROLLER.items():
            prefixes = arm_prefixes(node.config)
            self._triggers[name] = [node.create_client(Trigger, prefix + service) for prefix in prefixes]

    async def ask(self, request: str, episode: int | None = None) -> str:
        """Returns the answer. A verdict that names no `episode` is for whichever takes it when it arrives."""
        if request == "stop":
            return await self._stop()
        if request == "continue":
            return await self._continue()
        if request in VERDICTS and episode is not None:
            return named_actions.answer(await self._call(self._verdicts, named_actions.request(request, str(episode))))
        if request == "jog":
            return await self._jog()
        if request in ("start", "confirm", "practise"):
            await self._trigger("resume")
        return await self._trigger(request)

    async def _stop(self) -> str:
        """A stop also pauses: an actor that is recovering from a fault just then would undo it, and move on."""
        stopping = asyncio.ensure_future(self._trigger("stop", insist=True))
        await asyncio.wait([stopping], timeout=_REPEAT_SECONDS)  # first, so that the episode ends as a stopped one
        if self._triggers["pause"][0].service_is_ready():
            with contextlib.suppress(RobotError):
                await self._trigger("pause", insist=True)
        await stopping
        return "Stopped."

    async def _continue(self) -> str:
        """End a stop that came while the actor waited, and then its wait. A stop that comes meanwhile stands."""
        await self._release()
        await self._trigger("start")
        return await self._trigger("resume")

    async def _jog(self) -> str:
        """An actor that has met the stop ends it itself, and one that was already waiting does not."""
        if self._stopped() and not self._awaits_confirmation():
            await self._release()
        return await self._trigger("jog")

    async def _release(self) -> None:
        await self._trigger("release")
        deadline = self._node.clock.steady() + _ANSWER_SECONDS
        while self._stopped():  # an actor that had not heard of the release would ask for a confirmation
            if self._node.clock.steady() > deadline:
                raise RobotError("The arm is still stopped.")
            await asyncio.sleep(_POLL_SECONDS)

    async def _trigger(self, name: str, insist: bool = False) -> str:
        """Every arm is asked, whatever becomes of the others."""
        calls = (self._call(client, Trigger.Request(), insist) for client in self._triggers[name])
        replies = await asyncio.gather(*calls, return_exceptions=True)
        answers = []
        for reply in replies:
            if isinstance(reply, BaseException):
                raise reply
            if not reply.success:
                raise RobotError(reply.message)
            answers.append(reply.message)
        return answers[0]

    async def _call(self, client: Any, request: Any, insist: bool = False) -> Any:
        """To `insist` is to wait for the server, and to repeat the request. A late halt does no harm."""
        futures: list[Any] = []
        due = self._node.clock.steady()
        deadline = due + (_STOP_SECONDS if insist else _ANSWER_SECONDS)
        try:
            while (now := self._node.clock.steady()) < deadline:
                if now >= due and client.service_is_ready():
                    futures.append(client.call_async(request))
                    due = now + _REPEAT_SECONDS if insist else deadline
                if not (futures or insist):
                    break
                if reply := next((future.result() for future in futures if future.done()), None):
                    return reply
                await asyncio.sleep(_POLL_SECONDS)
        finally:
            for future in futures:
                if not future.done():
                    client.remove_pending_request(future)
        raise self._node.no_answer(client)
