"""One stored episode as the browser shows it: its traces, its frames, and what other crops would make of them."""

import io
import itertools
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image as Pillow

from robot_rl.core.episode import Episode
from robot_rl.core.errors import DataError, unknown_choice
from robot_rl.core.frames import crop_within, cut_view, from_jpeg
from robot_rl.core.spec import STATE, CameraSpec, CropBox, Spec
from robot_rl.core.state import Image

_AXES = ("x", "y", "z", "roll", "pitch", "yaw")
_FORCE = slice(12, 15)  # within an arm's state


def to_png(image: Image) -> bytes:
    """Lossless, so that the page shows the very pixels that the policy gets."""
    packed = io.BytesIO()
    Pillow.fromarray(image).save(packed, "PNG", compress_level=1)
    return packed.getvalue()


def describe_views(spec: Spec) -> list[dict[str, Any]]:
    return [
        {"name": name, "source": spec.source_of(name), "crop": view.crop, "width": view.width, "height": view.height}
        for name, view in sorted(spec.cameras.items())
    ]


def traces(episode: Episode) -> dict[str, Any]:
    """`seconds` and each arm's force in N have T + 1 values. Actions, rewards and takeovers have T."""
    spec, state = episode.info.spec, episode.observations[STATE]
    names, forces = [f"action {column}" for column in range(spec.action_size)], []
    for arm, (_, columns) in enumerate(spec.layout):
        prefix = "second " if arm else ""
        names[columns.axes] = [prefix + axis for axis in _AXES]
        if columns.grip is not None:
            names[columns.grip] = f"{prefix}grip"
        force = np.linalg.norm(state[:, columns.pose.start :][:, _FORCE], axis=1)
        forces.append({"name": f"{prefix}force", "values": _rounded(force)})
    return {
        "seconds": _rounded(episode.timestamps - episode.timestamps[0]),
        "actions": [{"name": n, "values": _rounded(v)} for n, v in zip(names, episode.actions.T, strict=True)],
        "forces": forces,
        "rewards": _rounded(episode.rewards),
        "takeovers": episode.takeovers.tolist(),
        "views": [view | {"video": view["source"] in episode.videos} for view in describe_views(spec)],
    }


def picture(episode: Episode, name: str, step: int, whole: bool, crop: CropBox | None) -> tuple[bytes, str]:
    """A view's image and its media type: as stored, or the `whole` frame that is left of it, or another `crop`.

    Without uncropped video all that is left is the view itself, so a new crop is cut from that, and is coarser than
    the camera would make it.
    """
    view, video = _view(episode.info.spec, name), episode.videos.get(episode.info.spec.source_of(name))
    if not 0 <= step <= episode.info.steps:
        raise DataError(f"This episode has the frames 0 to {episode.info.steps}.")
    stored = episode.observations[name][step]
    if whole and video:
        return video[step], "image/jpeg"
    if crop is None or crop == view.crop:
        return to_png(stored), "image/png"
    if video:
        return to_png(cut_view(from_jpeg(video[step]), view.model_copy(update={"crop": crop}))), "image/png"
    if not (inner := crop_within(crop, view.crop)):
        raise DataError(f"There is no uncropped video, so a crop must lie within the view '{name}'.")
    return to_png(cut_view(stored, view.model_copy(update={"crop": inner}))), "image/png"


def crop_keys(spec: Spec, crops: Mapping[str, CropBox]) -> str:
    """The arguments that give a command these views with the new `crops`, quoted for a shell."""
    for name in crops:
        _view(spec, name)
    keys = [f"camera.names=[{','.join(spec.cameras)}]", f"camera.size={spec.view_shape[0]}"]
    for name, view in spec.cameras.items():
        if view.source:
            keys.append(f"camera.crops.{name}.source={view.source}")
        keys.append(f"camera.crops.{name}.box=[{','.join(map(repr, crops.get(name, view.crop)))}]")
    return shlex.join(keys)


def recrop_command(folder: Path, keys: str) -> str:
    """Copies the folder's episodes, with the views of `crop_keys`, to a new folder beside it."""
    folder = folder.resolve()
    names = (folder.with_name(f"{folder.name}_crop{number}") for number in itertools.count(1))
    out = next(name for name in names if not name.exists())
    return f"{shlex.join(['robot-rl', 'data', 'recrop', f'path={folder}', f'out={out}'])} {keys}"


def _view(spec: Spec, name: str) -> CameraSpec:
    if name not in spec.cameras:
        raise unknown_choice("view", name, list(spec.cameras))
    return spec.cameras[name]


def _rounded(values: np.ndarray) -> list[float]:
    return values.astype(np.float64).round(4).tolist()
