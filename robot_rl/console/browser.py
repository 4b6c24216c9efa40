"""The episode browser's routes. Files are read in threads, so that a large one never holds up a stop."""

import asyncio

from aiohttp import web
from pydantic import Field

from robot_rl.console import playback
from robot_rl.console.library import Library
from robot_rl.console.verdicts import Verdict
from robot_rl.core.episode import Episode
from robot_rl.core.settings import Settings
from robot_rl.core.spec import CropBox

MAX_NOTE_LENGTH = 500
_FOR_GOOD = {"Cache-Control": "private, max-age=3600, immutable"}  # an id is a hash of the content


class _Judgement(Settings):
    verdict: Verdict


class _Note(Settings):
    text: str = Field(max_length=MAX_NOTE_LENGTH)


class _Crops(Settings):
    crops: dict[str, CropBox]


class _Picture(Settings):
    view: str
    step: int
    whole: bool = False
    crop: CropBox | None = None


def browser_routes(library: Library) -> list[web.RouteDef]:
    async def load(request: web.Request) -> Episode:
        return await asyncio.to_thread(library.load, request.match_info["id"])

    async def listing(request: web.Request) -> web.Response:
        return web.json_response(await asyncio.to_thread(library.listing))

    async def review(request: web.Request) -> web.Response:
        return web.json_response(await asyncio.to_thread(library.review))

    async def traces(request: web.Request) -> web.Response:
        return web.json_response(playback.traces(await load(request)))

    async def picture(request: web.Request) -> web.Response:
        crop = request.query.get("crop")
        asked = _Picture.model_validate({**request.query, "crop": crop.split(",") if crop else None})
        episode = await load(request)
        body, kind = await asyncio.to_thread(playback.picture, episode, asked.view, asked.step, asked.whole, asked.crop)
        return web.Response(body=body, content_type=kind, headers=_FOR_GOOD)

    async def crop_keys(request: web.Request) -> web.Response:
        crops = _Crops.model_validate_json(await request.read()).crops
        keys = playback.crop_keys((await load(request)).info.spec, crops)
        folder = await asyncio.to_thread(library.folder_of, request.match_info["id"])
        return web.json_response({"keys": keys, "command": playback.recrop_command(folder, keys)})

    async def judge(request: web.Request) -> web.Response:
        verdict = _Judgement.model_validate_json(await request.read()).verdict
        return web.json_response({"id": await asyncio.to_thread(library.judge, request.match_info["id"], verdict)})

    async def note(request: web.Request) -> web.Response:
        text = _Note.model_validate_json(await request.read()).text
        await asyncio.to_thread(library.note, request.match_info["id"], text)
        return web.json_response({"id": request.match_info["id"]})

    return [
        web.get("/episodes", listing),
        web.get("/review", review),
        web.get("/episodes/{id}", traces),
        web.get("/episodes/{id}/picture", picture),
        web.post("/episodes/{id}/crops", crop_keys),
        web.post("/episodes/{id}/verdict", judge),
        web.post("/episodes/{id}/note", note),
    ]
