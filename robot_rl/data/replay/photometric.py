"""Random changes of colour, so that a policy does not depend on the light it was trained in."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

# The largest changes at strength 1, in doublings of the pixel values.
_BRIGHTNESS, _CAST, _CONTRAST, _SATURATION = 0.5, 0.15, 0.4, 0.5
_LUMA = np.array([0.299, 0.587, 0.114])
_MID_GREY = 128


def jitter(images: NDArray[np.uint8], strength: float, rng: np.random.Generator) -> NDArray[np.uint8]:
    """Give each of (N, H, W, 3) RGB images its own brightness, colour cast, contrast and saturation.

    No pixel moves, and `images` is left alone. At strength 0 it is returned itself, and nothing is drawn.
    """
    if images.dtype != np.uint8 or images.ndim != 4 or images.shape[3] != 3:
        raise ValueError(f"jitter takes uint8 images of shape (N, H, W, 3), not {images.dtype} of {images.shape}.")
    if not 0 <= strength < math.inf:
        raise ValueError(f"The strength of jitter must be a finite number from 0 up, not {strength}.")
    if strength == 0 or images.size == 0:
        return images
    changed = np.empty(images.shape, np.uint8)
    for image, colour_map, out in zip(images, _colour_maps(len(images), strength, rng), changed, strict=True):
        cv2.transform(image, colour_map, out)
    return changed


def _colour_maps(count: int, strength: float, rng: np.random.Generator) -> NDArray[np.float32]:
    """(count, 3, 4) affine maps of RGB. All four changes fold into one, so each image is read once."""

    def factors(doublings: float, channels: int = 1) -> NDArray[np.float64]:
        return 2 ** (strength * rng.uniform(-doublings, doublings, (count, channels, 1)))

    saturation, contrast = factors(_SATURATION), factors(_CONTRAST)
    mixing = contrast * (saturation * np.eye(3) + (1 - saturation) * _LUMA)
    offset = np.repeat((1 - contrast) * _MID_GREY, 3, axis=1)
    gains = factors(_BRIGHTNESS) * factors(_CAST, channels=3)
    return (gains * np.concatenate([mixing, offset], axis=2)).astype(np.float32)
