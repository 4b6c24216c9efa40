"""Each encoding of a ROS image, against OpenCV's conversions, which are cv_bridge's."""

from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from robot_rl.core.ros_images import EncodingError, to_rgb

HEIGHT, WIDTH = 6, 8
RANDOM = np.random.default_rng(0)
COLOUR = [200, 90, 30]


def image(encoding, pixels, is_bigendian=False, padding=4):
    lines = np.pad(np.ascontiguousarray(pixels).view(np.uint8).reshape(len(pixels), -1), [(0, 0), (0, padding)])
    shape = {"height": HEIGHT, "width": WIDTH, "step": lines.shape[1]}
    return SimpleNamespace(encoding=encoding, is_bigendian=is_bigendian, data=lines.tobytes(), **shape)


@pytest.mark.parametrize(
    ("encoding", "shape", "code"),
    [
        ("yuv422_yuy2", (HEIGHT, WIDTH, 2), cv2.COLOR_YUV2RGB_YUY2),
        ("yuyv", (HEIGHT, WIDTH, 2), cv2.COLOR_YUV2RGB_YUY2),
        ("yuv422", (HEIGHT, WIDTH, 2), cv2.COLOR_YUV2RGB_UYVY),
        ("uyvy", (HEIGHT, WIDTH, 2), cv2.COLOR_YUV2RGB_UYVY),
        ("nv12", (HEIGHT * 3 // 2, WIDTH), cv2.COLOR_YUV2RGB_NV12),
        ("nv21", (HEIGHT * 3 // 2, WIDTH), cv2.COLOR_YUV2RGB_NV21),
        ("bgr8", (HEIGHT, WIDTH, 3), cv2.COLOR_BGR2RGB),
        ("8UC3", (HEIGHT, WIDTH, 3), cv2.COLOR_BGR2RGB),
        ("bgra8", (HEIGHT, WIDTH, 4), cv2.COLOR_BGRA2RGB),
        ("rgba8", (HEIGHT, WIDTH, 4), cv2.COLOR_RGBA2RGB),
        ("mono8", (HEIGHT, WIDTH), cv2.COLOR_GRAY2RGB),
    ],
)
def test_padded_lines_give_what_opencv_gives(encoding, shape, code):
    pixels = RANDOM.integers(16, 236, shape, np.uint8)
    assert np.abs(to_rgb(image(encoding, pixels)).astype(int) - cv2.cvtColor(pixels, code)).max() <= 1


def test_nv24_has_a_colour_for_each_pixel():
    planes = np.concatenate([np.full(HEIGHT * WIDTH, 81), np.tile([90, 240], HEIGHT * WIDTH)])  # BT.601's red
    frame = to_rgb(image("nv24", planes.astype(np.uint8).reshape(-1, WIDTH), padding=0))
    assert np.abs(frame.astype(int) - [255, 0, 0]).max() <= 1


@pytest.mark.parametrize("pattern", ["rggb", "bggr", "gbrg", "grbg"])
def test_a_bayer_mosaic_gives_its_colour(pattern):
    cell = np.array([COLOUR["rgb".index(site)] for site in pattern], np.uint8).reshape(2, 2)
    frame = to_rgb(image(f"bayer_{pattern}8", np.tile(cell, (HEIGHT // 2, WIDTH // 2))))
    assert np.array_equal(frame, np.broadcast_to(COLOUR, (HEIGHT, WIDTH, 3)))


@pytest.mark.parametrize("order", "<>")
def test_sixteen_bits_give_their_high_byte(order):
    pixels = np.broadcast_to(np.multiply(COLOUR, 256) + 7, (HEIGHT, WIDTH, 3)).astype(f"{order}u2")
    assert (to_rgb(image("rgb16", pixels, order == ">")) == COLOUR).all()


@pytest.mark.parametrize(
    ("encoding", "error", "cause"),
    [("16UC1", EncodingError, "hold depth"), ("h264", EncodingError, "'h264'"), ("rgb8", ValueError, "8x6 rgb8")],
)
def test_what_cannot_be_used_is_named(encoding, error, cause):
    with pytest.raises(error, match=cause):
        to_rgb(image(encoding, np.zeros((HEIGHT, WIDTH), np.uint16)))
