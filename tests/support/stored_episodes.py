"""Episodes for the tests of the episode browser."""

import io
from dataclasses import replace

import numpy as np
from helpers import SPEC
from PIL import Image

from robot_rl.core.frames import to_jpeg

MARKUP = '<img src=x onerror="document.title=1"> $(x) "é"'


def with_video(episode):
    """With uncropped video that is red on the left, and blue on the right. Green counts the frames."""
    frames = np.zeros((episode.info.steps + 1, 60, 80, 3), np.uint8)
    frames[:, :, :40, 0] = frames[:, :, 40:, 2] = 200
    frames[..., 1] = 20 * np.arange(len(frames))[:, None, None]
    return replace(episode, videos={key: list(map(to_jpeg, frames)) for key in SPEC.cameras})


def pixels(packed):
    return np.array(Image.open(io.BytesIO(packed)))
