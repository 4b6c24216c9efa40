"""A camera's full frames: cutting views from them, and packing them as JPEG."""

import io

import numpy as np
from PIL import Image as Pillow

from robot_rl.core.spec import CameraSpec, CropBox
from robot_rl.core.state import Image

_JPEG_QUALITY = 92
_ROUNDING = 1e-6


def crop_pixels(view: CameraSpec, width: int, height: int) -> tuple[float, float, float, float]:
    """The view's left, top, right and bottom in a frame of this size."""
    left, top, right, bottom = view.crop
    return left * width, top * height, right * width, bottom * height


def cut_view(frame: Image, view: CameraSpec) -> Image:
    """Crop, then resize by averaging. Cameras, the twin and `data recrop` all go through here."""
    picture = Pillow.fromarray(frame)
    return np.array(picture.resize((view.width, view.height), Pillow.Resampling.BOX, crop_pixels(view, *picture.size)))


def crop_within(crop: CropBox, outer: CropBox) -> CropBox | None:
    """`crop` in shares of `outer`, where both are in shares of the whole frame. None if it reaches beyond."""
    inner = (np.array(crop) - np.tile(outer[:2], 2)) / np.tile(np.subtract(outer[2:], outer[:2]), 2)
    if inner.min() < -_ROUNDING or inner.max() > 1 + _ROUNDING:
        return None
    left, top, right, bottom = inner.clip(0, 1).tolist()
    return left, top, right, bottom


def to_jpeg(frame: Image) -> bytes:
    packed = io.BytesIO()
    Pillow.fromarray(frame).save(packed, "JPEG", quality=_JPEG_QUALITY)
    return packed.getvalue()


def from_jpeg(packed: bytes) -> Image:
    return np.array(Pillow.open(io.BytesIO(packed), formats=["JPEG"]).convert("RGB"))
