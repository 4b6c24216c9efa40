"""Cameras that sit a little off their drawings, and surfaces of other colours and patterns.

Both change the model in ways that only rendering reads. Sizes are for strength 1.
"""

import mujoco
import numpy as np
from PIL import Image

from robot_rl.core.pose import Array, norm
from robot_rl.twin.settings import TwinSettings

OVERVIEW = "overview"
"""The fixed camera that shows the whole arm."""
_SIDE = 128  # pixels of the pattern, which repeats every 0.2 m
SURFACE_ASSETS = (
    f'<asset><texture name="surface" type="2d" builtin="flat" rgb1="1 1 1" width="{_SIDE}" height="{_SIDE}"/>'
    '<material name="surface" texture="surface" texuniform="true" texrepeat="10 10" specular="0"/></asset>'
)

_SHIFT, _TURN = 0.003, 0.035  # m and rad, along and about each axis, at most
_TINT = 0.15  # of each colour channel's range, at most
_CONTRAST = 0.4  # by which the darkest blotch is darker, at most
_GRAIN_CONTRAST = 0.3
_MOUNTS, _SURFACES = 26, 27


class Appearance:
    """Applies what `mismatch` fixes once and for all, then what each start draws on top of it."""

    def __init__(self, model: mujoco.MjModel, settings: TwinSettings) -> None:
        self._model, self._settings, mismatch = model, settings, settings.mismatch
        self._cameras = [index for index in range(model.ncam) if model.camera(index).name != OVERVIEW]
        rng = np.random.default_rng([mismatch.seed, _MOUNTS])
        for camera in self._cameras if mismatch.mount_shift or mismatch.mount_turn else ():
            shift, turn = (offset / norm(offset) for offset in rng.standard_normal((2, 3)))
            self._move(camera, mismatch.mount_shift * shift, mismatch.mount_turn * turn)
        self._mounts = model.cam_pos.copy(), model.cam_quat.copy()
        if settings.textured:
            self._plain = model.geom_matid < 0  # a user's own materials stay
            model.geom_matid[self._plain] = model.material("surface").id
            self._colours = model.geom_rgba[self._plain, :3]
            rng = np.random.default_rng([mismatch.seed, _SURFACES])
            self._colours = self._tinted(mismatch.textures, rng)
            self._pattern = 1 - mismatch.textures * _GRAIN_CONTRAST * _grain(rng)

    def begin(self, seed: int) -> None:
        model, settings = self._model, self._settings
        if settings.mounts:
            rng = np.random.default_rng([seed, _MOUNTS])
            model.cam_pos[:], model.cam_quat[:] = self._mounts
            for camera in self._cameras:
                shift, turn = settings.mounts * rng.uniform(-1, 1, (2, 3))
                self._move(camera, _SHIFT * shift, _TURN * turn)
        if settings.textured:
            rng = np.random.default_rng([seed, _SURFACES])
            model.geom_rgba[self._plain, :3] = self._tinted(settings.textures, rng)
            pattern = self._pattern * (1 - settings.textures * rng.uniform(0, _CONTRAST) * _blotches(rng))
            model.texture("surface").data[:] = (255 * pattern).astype(np.uint8)[..., None]

    def _move(self, camera: int, shift: Array, turn: Array) -> None:
        self._model.cam_pos[camera] += shift
        mujoco.mju_quatIntegrate(self._model.cam_quat[camera], turn, 1.0)

    def _tinted(self, strength: float, rng: np.random.Generator) -> Array:
        """Geoms of one colour are parts of one thing, and change alike."""
        colours, thing = np.unique(self._colours, axis=0, return_inverse=True)
        return (colours + strength * rng.uniform(-_TINT, _TINT, colours.shape)).clip(0, 1)[thing.ravel()]


def _blotches(rng: np.random.Generator) -> Array:
    """(side, side), from 0 to 1: smooth noise, with a size of its own along each axis."""
    coarse = rng.integers(0, 256, 2 ** rng.integers(1, 7, 2), np.uint8)
    return np.asarray(Image.fromarray(coarse).resize((_SIDE, _SIDE), Image.Resampling.BILINEAR)) / 255


def _grain(rng: np.random.Generator) -> Array:
    """(side, side), from 0 to 1: wavy stripes like wood's, which no start's blotches can make."""
    along, across = 2 * np.pi * np.mgrid[:_SIDE, :_SIDE] / _SIDE
    waves = sum(np.sin(count * along + across + rng.uniform(0, 2 * np.pi)) * 2 / count for count in (1, 2, 3))
    return (0.5 + 0.5 * np.sin(14 * across + waves)) ** 2
