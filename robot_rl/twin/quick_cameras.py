"""Small views of any MuJoCo model, made quickly enough for software rendering."""

import copy
from collections.abc import Collection, Mapping

import mujoco
import numpy as np

from robot_rl.core.frames import cut_view
from robot_rl.core.spec import CameraSpec
from robot_rl.core.state import Image
from robot_rl.twin.opengl import create_context

_OVERSAMPLING = 2  # so that edges fall between pixels, as in a real image that is scaled down
_CELLS = 12  # across a mesh's longest side
_PLANE_CELLS = 64  # lights are computed at a plane's vertices, so it needs some
_SHADOW_MAP = 512  # pixels
_SPARE_GEOMS = 500  # for sites and tendons


class QuickCameras:
    """Square views of `size` pixels. `cameras` maps each view's name to one of the model's cameras.

    Without a GPU the time goes on triangles far smaller than a pixel, so meshes are drawn from coarser copies.
    The model itself, and so its physics, stays as it is. `shadows` also turns reflections on.
    """

    def __init__(
        self,
        model: mujoco.MjModel,
        cameras: Mapping[str, str],
        size: int,
        hidden_groups: Collection[int] = (),
        shadows: bool = False,
    ) -> None:
        self._model, self._view, self._side = model, CameraSpec(height=size, width=size), _OVERSAMPLING * size
        self._ids = {name: model.camera(camera).id for name, camera in cameras.items()}
        self._gl = create_context(self._side, self._side)
        self._gl.make_current()
        drawn = _coarse_copy(model, self._side, shadows)
        self._context = mujoco.MjrContext(drawn, mujoco.mjtFontScale.mjFONTSCALE_50)
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self._context)
        self._scene, self._options = mujoco.MjvScene(model, model.ngeom + _SPARE_GEOMS), mujoco.MjvOption()
        for flag in (mujoco.mjtRndFlag.mjRND_SHADOW, mujoco.mjtRndFlag.mjRND_REFLECTION):
            self._scene.flags[flag] = shadows
        self._options.geomgroup[list(hidden_groups)] = False
        self._camera = mujoco.MjvCamera()
        self._camera.type = mujoco.mjtCamera.mjCAMERA_FIXED

    def capture(self, data: mujoco.MjData) -> dict[str, Image]:
        self._gl.make_current()
        return {name: self._render(camera, data) for name, camera in self._ids.items()}

    def close(self) -> None:
        """Free the OpenGL context."""
        self._gl.make_current()
        self._context.free()
        self._gl.free()

    def _render(self, camera: int, data: mujoco.MjData) -> Image:
        self._camera.fixedcamid, side = camera, self._side
        everything = mujoco.mjtCatBit.mjCAT_ALL
        mujoco.mjv_updateScene(self._model, data, self._options, None, self._camera, everything, self._scene)
        viewport, pixels = mujoco.MjrRect(0, 0, side, side), np.empty((side, side, 3), np.uint8)
        mujoco.mjr_render(viewport, self._scene, self._context)
        mujoco.mjr_readPixels(pixels, None, viewport, self._context)
        return cut_view(pixels[::-1], self._view)


def _coarse_copy(model: mujoco.MjModel, side: int, shadows: bool) -> mujoco.MjModel:
    drawn = copy.copy(model)
    drawn.vis.global_.offwidth = drawn.vis.global_.offheight = side
    quality = drawn.vis.quality
    quality.offsamples, quality.shadowsize = 0, _SHADOW_MAP if shadows else 0
    quality.numslices, quality.numstacks, quality.numquads = 12, 6, 1
    for plane in np.flatnonzero(drawn.geom_type == mujoco.mjtGeom.mjGEOM_PLANE):
        half_x, half_y, spacing = drawn.geom_size[plane]
        drawn.geom_size[plane, 2] = max(spacing, 2 * max(half_x, half_y) / _PLANE_CELLS)
    for mesh in range(drawn.nmesh):
        _cluster_vertices(drawn, mesh)
    return drawn


def _cluster_vertices(model: mujoco.MjModel, mesh: int) -> None:
    """Merge the vertices in each cell of a grid, and keep the faces that still have three corners."""
    vertices = model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]]
    first = model.mesh_faceadr[mesh]
    faces = model.mesh_face[first:][: model.mesh_facenum[mesh]]
    cells = ((vertices - vertices.min(axis=0)) * _CELLS / np.ptp(vertices, axis=0).max()).round().astype(int)
    cell = np.ravel_multi_index(tuple(cells.T), (_CELLS + 1,) * 3)
    for axis in vertices.T:
        axis[:] = np.bincount(cell, axis)[cell] / np.bincount(cell)[cell]
    kept = first + np.flatnonzero((cell[faces] != np.roll(cell[faces], 1, axis=1)).all(axis=1))
    for table in (model.mesh_face, model.mesh_facenormal, model.mesh_facetexcoord):
        table[first : first + len(kept)] = table[kept]
    model.mesh_facenum[mesh] = len(kept)
