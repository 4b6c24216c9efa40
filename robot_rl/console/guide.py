"""The guide's routes. A page can name a step, and give it nothing but crops."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Protocol

from aiohttp import web

from robot_rl.core.settings import Settings
from robot_rl.core.spec import CropBox

StepName = Literal["check", "teach", "crops", "demos", "train", "export"]


class Steps(Protocol):
    """Each may raise `RobotRLError`."""

    def describe(self) -> list[dict[str, Any]]: ...

    def start(self, name: StepName) -> None: ...

    def stop(self) -> None: ...

    def frame(self, source: str, mark: str) -> Path: ...

    def crop(self, boxes: Mapping[str, CropBox]) -> None: ...


class _Start(Settings):
    step: StepName


class _Crops(Settings):
    crops: dict[str, CropBox]


def guide_routes(steps: Steps) -> list[web.RouteDef]:
    async def describe(request: web.Request) -> web.Response:
        return web.json_response(steps.describe())

    async def start(request: web.Request) -> web.Response:
        steps.start(_Start.model_validate_json(await request.read()).step)
        return await describe(request)

    async def stop(request: web.Request) -> web.Response:
        steps.stop()
        return await describe(request)

    async def crop(request: web.Request) -> web.Response:
        steps.crop(_Crops.model_validate_json(await request.read()).crops)
        return await describe(request)

    async def frame(request: web.Request) -> web.Response:
        path = steps.frame(request.match_info["source"], request.match_info["mark"])
        return web.Response(body=path.read_bytes(), content_type="image/jpeg")

    return [
        web.get("/steps", describe),
        web.post("/steps/start", start),
        web.post("/steps/stop", stop),
        web.post("/steps/crops", crop),
        web.get("/steps/frames/{source}/{mark}", frame),
    ]
