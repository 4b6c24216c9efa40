"""The WebSocket between a page and a running cell."""

import asyncio
import contextlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, Protocol

from aiohttp import WSCloseCode, WSMsgType, web
from pydantic import Field, TypeAdapter, ValidationError

from robot_rl.console.driving import Driving
from robot_rl.console.server import MAX_MESSAGE_BYTES, explain
from robot_rl.core.errors import RobotError
from robot_rl.core.protocols import Clock
from robot_rl.core.settings import Settings

MAX_PAGES = 8
_STATE_SECONDS, _PING_SECONDS, _CLOSE_SECONDS = 0.1, 10.0, 0.5


class Cell(Protocol):
    """What the page needs of a cell."""

    @property
    def clock(self) -> Clock: ...

    def state(self) -> dict[str, Any]:
        """What the page shows, as `console.situation` describes it."""

    def history(self) -> Mapping[str, Any]:
        """The curves. It is the same object until they change."""

    def pictures(self) -> Mapping[str, bytes]:
        """The newest PNG or JPEG of each view and camera. Each is the same object until it changes."""

    def publish_stick(self, arm: int, axes: Sequence[float], grip: bool) -> None: ...

    async def ask(self, request: str, episode: int | None = None) -> str:
        """Carry a request out, and return the answer. Raises `RobotError` if it is refused or unanswered."""


class Seen(Settings):
    """The page has drawn the last state. No other is sent before, so a slow page gets few, and never old ones."""

    type: Literal["seen"]
    pictures: bool


class Drive(Settings):
    type: Literal["drive"]
    on: bool


class Push(Settings):
    type: Literal["push"]
    arm: int = Field(ge=0)
    axes: tuple[Annotated[float, Field(ge=-1, le=1)], ...] = Field(min_length=6, max_length=6)
    grip: bool
    seen: float


class Request(Settings):
    type: Literal["request"]
    name: Literal[
        "stop", "release", "continue", "start", "pause", "resume", "confirm", "success", "failure", "discard", "jog",
        "practise",
    ]  # fmt: skip
    episode: int | None = Field(None, ge=0)
    """The index of the one that a verdict is for."""


_MESSAGE: TypeAdapter[Seen | Drive | Push | Request] = TypeAdapter(
    Annotated[Seen | Drive | Push | Request, Field(discriminator="type")]
)


@dataclass(eq=False)
class _Page:
    socket: web.WebSocketResponse
    ready: asyncio.Event = field(default_factory=asyncio.Event)
    wants_pictures: bool = False


class Live:
    """The open pages. With `offers_driving`, a page that opens while none drives gets to."""

    def __init__(self, cell: Cell, arms: int, offers_driving: bool) -> None:
        self._cell, self._arms, self._offers_driving = cell, arms, offers_driving
        self.driving = Driving(cell.publish_stick, cell.clock)
        self._pages: set[_Page] = set()
        self._tasks: set[asyncio.Task] = set()
        # A stop has a second way in, for a page whose socket is down.
        self.routes = [web.get("/live", self._attend), web.post("/stop", self._stop)]

    async def end(self, farewell: Mapping[str, Any] | None = None) -> None:
        """Close the pages' sockets in order. A `farewell` says that the job has finished, and is what they keep."""

        async def close(socket: web.WebSocketResponse) -> None:
            if farewell is not None:
                with contextlib.suppress(ConnectionError, asyncio.TimeoutError):
                    await asyncio.wait_for(socket.send_json({**farewell, "type": "finished"}), _CLOSE_SECONDS)
            await socket.close(code=WSCloseCode.GOING_AWAY)

        self.driving.leave(self.driving.driver)
        await asyncio.gather(*(close(page.socket) for page in self._pages))

    async def _stop(self, request: web.Request) -> web.Response:
        self.driving.release()
        return web.Response(text=await self._cell.ask("stop"))

    async def _attend(self, request: web.Request) -> web.StreamResponse:
        if len(self._pages) >= MAX_PAGES:
            return web.Response(status=503, text=f"{MAX_PAGES} pages are open already. Close one.")
        socket = web.WebSocketResponse(
            timeout=_CLOSE_SECONDS, heartbeat=_PING_SECONDS, max_msg_size=MAX_MESSAGE_BYTES, compress=False
        )
        await socket.prepare(request)
        self._pages.add(page := _Page(socket))
        if self._offers_driving and self.driving.driver is None:
            self.driving.take(page)
        showing = asyncio.create_task(self._show(page))
        try:
            async for message in socket:
                if message.type == WSMsgType.TEXT:
                    self._take(page, message.data)
        finally:
            self.driving.leave(page)
            self._pages.discard(page)
            showing.cancel()
        return socket

    def _take(self, page: _Page, text: str) -> None:
        """Never waits, so that nothing can hold up the release or the stop behind it."""
        try:
            message = _MESSAGE.validate_json(text)
        except ValidationError as error:
            self.driving.leave(page)
            self._soon(self._answer(page, "", explain(error), False))
            return
        if isinstance(message, Seen):
            page.wants_pictures = message.pictures
            page.ready.set()
        elif isinstance(message, Drive):
            (self.driving.take if message.on else self.driving.leave)(page)
        elif isinstance(message, Request):
            if message.name == "stop":
                self.driving.release()
            self._soon(self._ask(page, message))
        elif message.arm < self._arms:
            self.driving.push(page, message.arm, message.axes, message.grip, message.seen)

    def _soon(self, work: Any) -> None:
        self._tasks.add(task := asyncio.create_task(work))  # the loop itself keeps only a weak reference
        task.add_done_callback(self._tasks.discard)

    async def _ask(self, page: _Page, request: Request) -> None:
        try:
            await self._answer(page, request.name, await self._cell.ask(request.name, request.episode), True)
        except RobotError as error:
            await self._answer(page, request.name, str(error), False)

    async def _answer(self, page: _Page, name: str, text: str, done: bool) -> None:
        with contextlib.suppress(ConnectionError):
            await page.socket.send_json({"type": "answer", "name": name, "text": text, "done": done})

    async def _show(self, page: _Page) -> None:
        cell, history = self._cell, None
        pictures: Mapping[str, bytes] = {}
        with contextlib.suppress(ConnectionError):
            while True:
                page.ready.clear()
                if (newest := cell.history()) is not history:
                    history = newest
                    await page.socket.send_json({**history, "type": "history"})
                if page.wants_pictures:
                    shown, pictures = pictures, cell.pictures()
                    for name, picture in pictures.items():
                        if picture is not shown.get(name):
                            await page.socket.send_bytes(name.encode() + b"\n" + picture)
                driver = self.driving.driver
                own = {"type": "state", "at": cell.clock.steady(), "driving": page is driver}
                own["another_drives"] = driver not in (None, page)
                await page.socket.send_str(_to_json(cell.state() | own))
                await asyncio.sleep(_STATE_SECONDS)
                await page.ready.wait()  # until the socket closes, which its heartbeat sees to


def _to_json(content: dict[str, Any]) -> str:
    """A broken sensor or a diverged critic gives NaN, which is not JSON, just when the page is needed most."""
    return json.dumps(json.loads(json.dumps(content), parse_constant=lambda name: None))
