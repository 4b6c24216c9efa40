"""The twin's cameras."""

import math
from functools import cache

import mujoco
import numpy as np

from robot_rl.control.workspace import Box
from robot_rl.core.errors import unknown_choice
from robot_rl.core.frames import cut_view
from robot_rl.core.pose import norm
from robot_rl.core.spec import OPERATOR_VIEW, WHOLE_FRAME, CameraSpec
from robot_rl.core.state import Image
from robot_rl.twin.appearance import OVERVIEW
from robot_rl.twin.opengl import create_context
from robot_rl.twin.realism import Feed
from robot_rl.twin.simulation import Twin

_OVERSAMPLING = 2  # which `halve` undoes: a real image is scaled down too, so its edges fall between pixels
_ARM_GROUP = 2
_SPARE_GEOMS = 200  # for clutter, sites and tendons
_MAX_CROPPED_FRAME = 512  # pixels
_VIEW_MARGIN = 0.01  # m


class Cameras:
    """Renders named cameras of a twin. With `blank`, they are black."""

    def __init__(self, twin: Twin, views: dict[str, CameraSpec], blank: bool = False) -> None:
        self._twin, self._views, self._blank = twin, views, blank
        model = twin.model
        check_views(model, views)
        # No larger than needed: software rendering clears the whole buffer for every image.
        buffer = model.vis.global_
        buffer.offheight, buffer.offwidth = np.max([(2, 2), *map(_frame_size, views.values())], axis=0)
        self._gl = create_context(buffer.offwidth, buffer.offheight)
        self._gl.make_current()
        self._context = mujoco.MjrContext(model, mujoco.mjtFontScale.mjFONTSCALE_100)
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self._context)
        self._scene, self._options = mujoco.MjvScene(model, maxgeom=model.ngeom + _SPARE_GEOMS), mujoco.MjvOption()
        self._camera = mujoco.MjvCamera()
        self._camera.type = mujoco.mjtCamera.mjCAMERA_FIXED
        self._look, self._feed = twin.look, Feed(twin.settings, twin.seed)

    def capture(self) -> dict[str, Image]:
        """Every view, as it arrives now."""
        twin = self._twin
        if self._blank or not self._views:
            return {name: np.zeros(view.shape, np.uint8) for name, view in self._views.items()}
        self._follow_look()
        data = twin.seen()
        return {
            name: self._feed.deliver(name, _to_view(self._render(name, view, data), view))
            for name, view in self._views.items()
        }

    def whole_frame(self, name: str) -> Image:
        """What a view is cut from, before any noise."""
        self._follow_look()
        return np.ascontiguousarray(self._render(name, self._views[name], self._twin.seen()))

    def _follow_look(self) -> None:
        twin = self._twin
        if twin.look is not self._look:  # a new start
            self._look, self._feed = twin.look, Feed(twin.settings, twin.seed)
            if twin.settings.textured:
                self._gl.make_current()
                mujoco.mjr_uploadTexture(twin.model, self._context, twin.model.texture("surface").id)

    def _render(self, name: str, view: CameraSpec, data: mujoco.MjData) -> Image:
        model = self._twin.model
        height, width = _frame_size(view)
        self._camera.fixedcamid = model.camera(view.source or name).id
        self._options.geomgroup[_ARM_GROUP] = name == OVERVIEW
        mujoco.mjv_updateScene(model, data, self._options, None, self._camera, mujoco.mjtCatBit.mjCAT_ALL, self._scene)
        self._twin.room.apply(self._scene)
        self._twin.look.apply(self._scene)
        self._gl.make_current()
        viewport, pixels = mujoco.MjrRect(0, 0, width, height), np.empty((height, width, 3), np.uint8)
        mujoco.mjr_render(viewport, self._scene, self._context)
        mujoco.mjr_readPixels(pixels, None, viewport, self._context)
        return pixels[::-1]

    def intrinsics(self, name: str) -> tuple[float, float, float, float]:
        """fx, fy, cx and cy of the frame behind a view, as shares of its width and height."""
        view = self._views[name]
        focal_length = 0.5 / math.tan(math.radians(self._twin.model.camera(view.source or name).fovy[0]) / 2)
        return focal_length * view.height / view.width, focal_length, 0.5, 0.5

    def close(self) -> None:
        """Free the OpenGL context."""
        self._gl.make_current()
        self._context.free()
        self._gl.free()


def check_views(model: mujoco.MjModel, views: dict[str, CameraSpec]) -> None:
    """Raises `ConfigError` if the model lacks the camera of a view."""
    known = [model.camera(index).name for index in range(model.ncam)]
    for source in (view.source or name for name, view in views.items()):
        if source not in known:
            raise unknown_choice("camera", source, known)


def aim_operator_view(model: mujoco.MjModel, workspace: Box) -> None:
    """Move that camera along its own axis and across it, until the workspace fills its picture."""
    camera, backwards = model.camera(OPERATOR_VIEW), np.empty(3)
    mujoco.mju_rotVecQuat(backwards, np.array([0.0, 0.0, 1.0]), camera.quat)
    radius = norm(np.subtract(workspace.high, workspace.low)) / 2 + _VIEW_MARGIN
    distance = radius / math.tan(math.radians(camera.fovy[0]) / 2)
    camera.pos[:] = np.add(workspace.low, workspace.high) / 2 + distance * backwards


def _to_view(frame: Image, view: CameraSpec) -> Image:
    return halve(frame) if view.crop == WHOLE_FRAME else cut_view(frame, view)


def halve(frame: Image) -> Image:
    """The very pixels that `cut_view` gives at half the size, sooner. Like it, this rounds after each axis."""
    height, width, _ = frame.shape
    rows = frame.reshape(height, -1).astype(np.uint16)
    # Every pixel with its right neighbour, though half are dropped: NumPy is slow over runs of three values.
    across = (rows[:, :-3] + rows[:, 3:] + 1) >> 1
    down = ((across[::2] + across[1::2] + 1) >> 1).astype(np.uint8)
    return down.take(_even_pixels(width), axis=1)


@cache
def _even_pixels(width: int) -> np.ndarray:
    return np.arange(3 * width).reshape(width, 3)[::2].copy()


def _frame_size(view: CameraSpec) -> tuple[int, int]:
    """The height and width to render, so that the crop alone has enough pixels."""
    if view.crop == WHOLE_FRAME:
        return _OVERSAMPLING * view.height, _OVERSAMPLING * view.width
    left, top, right, bottom = view.crop
    side = min(round(_OVERSAMPLING * view.width / min(right - left, bottom - top)), _MAX_CROPPED_FRAME)
    return side, side
