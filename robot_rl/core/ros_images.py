"""The pixels of a `sensor_msgs/Image` as RGB, live or from a bag. It needs no ROS."""

from typing import Any

import numpy as np

from robot_rl.core.state import Image

# The channels of a pixel, and which of them are red, green and blue.
_LAYOUTS = {
    "rgb": (3, [0, 1, 2]),
    "bgr": (3, [2, 1, 0]),
    "rgba": (4, [0, 1, 2]),
    "bgra": (4, [2, 1, 0]),
    "mono": (1, [0, 0, 0]),
}
_BAYER = ("bayer_rggb", "bayer_bggr", "bayer_gbrg", "bayer_grbg")
_SAMPLED = {f"{layout}{8 * size}": (layout, size) for layout in (*_LAYOUTS, *_BAYER) for size in (1, 2)}
# cv_bridge names an OpenCV array by its type alone, and OpenCV's order is BGR.
_SAMPLED |= {"8UC1": ("mono", 1), "8UC3": ("bgr", 1), "8UC4": ("bgra", 1)}
_PACKED_YUV = {"yuv422_yuy2": "yuyv", "yuyv": "yuyv", "yuv422": "uyvy", "uyvy": "uyvy"}
# The pixels along each side that share a colour, and where U and V stand in their pair.
_PLANAR_YUV = {"nv12": (2, [0, 1]), "nv21": (2, [1, 0]), "nv24": (1, [0, 1])}
_DEPTH = ("16UC1", "32FC1")
# BT.601 in its limited range, as cv_bridge has it.
_YUV_ZERO = np.array([16, 128, 128], np.float32)
_YUV_TO_RGB = np.array([[1.164, 1.164, 1.164], [0, -0.391, 2.018], [1.596, -0.813, 0]], np.float32)

ENCODINGS = (*_SAMPLED, *_PACKED_YUV, *_PLANAR_YUV)


class EncodingError(ValueError):
    """No image with this encoding can be used, unlike one that is merely damaged."""


def to_rgb(message: Any) -> Image:
    """A new (H, W, 3) uint8 array, from anything with an Image's fields. Raises `ValueError`, naming the cause."""
    encoding = message.encoding
    if encoding in _DEPTH:
        raise EncodingError(f"'{encoding}' images hold depth. Choose the camera's colour topic")
    if encoding not in ENCODINGS:
        raise EncodingError(f"the encoding '{encoding}' is not one of {', '.join(ENCODINGS)}")
    if encoding in _PACKED_YUV:
        return _from_packed_yuv(message, _PACKED_YUV[encoding])
    if encoding in _PLANAR_YUV:
        return _from_planar_yuv(message, *_PLANAR_YUV[encoding])
    layout, size = _SAMPLED[encoding]
    if layout in _BAYER:
        return _from_bayer(_samples(message, 1, size)[..., 0], layout.removeprefix("bayer_"))
    channels, order = _LAYOUTS[layout]
    return np.take(_samples(message, channels, size), order, axis=2)


def _lines(message: Any, count: int, used: int) -> Image:
    """`count` lines of `step` bytes, of which `used` hold pixels."""
    if len(message.data) != count * message.step or not (count > 0 and 0 < used <= message.step):
        size = f"{message.width}x{message.height} {message.encoding}"
        raise ValueError(f"its size does not match its data: {len(message.data)} bytes for {size}")
    return np.frombuffer(message.data, np.uint8).reshape(count, message.step)


def _samples(message: Any, channels: int, size: int) -> Image:
    """(H, W, channels): the high byte of each sample of `size` bytes."""
    used = message.width * channels * size
    high = 0 if message.is_bigendian else size - 1
    return _lines(message, message.height, used)[:, high:used:size].reshape(message.height, message.width, channels)


def _from_bayer(mosaic: Image, pattern: str) -> Image:
    """One colour for each cell of 2x2. A view is averaged down far more than that."""
    height, width = mosaic.shape
    mosaic = np.pad(mosaic, [(0, height % 2), (0, width % 2)], "reflect")
    sites = [mosaic[row::2, column::2] for row in (0, 1) for column in (0, 1)]
    green = (sites[pattern.index("g")].astype(np.uint16) + sites[pattern.rindex("g")]) // 2
    cells = np.dstack([sites[pattern.index("r")], green.astype(np.uint8), sites[pattern.index("b")]])
    return np.ascontiguousarray(cells.repeat(2, 0).repeat(2, 1)[:height, :width])


def _from_packed_yuv(message: Any, order: str) -> Image:
    pairs = (message.width + 1) // 2
    lines = _lines(message, message.height, 4 * pairs)[:, : 4 * pairs]
    luma = lines[:, order.index("y") :: 2]
    u, v = (lines[:, order.index(name) :: 4].repeat(2, 1) for name in "uv")
    return _from_yuv(np.dstack([luma, u, v])[:, : message.width])


def _from_planar_yuv(message: Any, share: int, order: list[int]) -> Image:
    height, width = message.height, message.width
    if height % share or width % share:
        raise ValueError(f"{message.encoding} needs an even size, not {width}x{height}")
    lines = _lines(message, height + 2 * height // share**2, width)
    chroma = lines[height:].reshape(height // share, -1)[:, : 2 * width // share].reshape(height // share, -1, 2)
    return _from_yuv(np.dstack([lines[:height, :width], chroma[..., order].repeat(share, 0).repeat(share, 1)]))


def _from_yuv(yuv: Image) -> Image:
    return np.rint((yuv - _YUV_ZERO) @ _YUV_TO_RGB).clip(0, 255).astype(np.uint8)
