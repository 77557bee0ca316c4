"""Draw MuJoCo scenes, as the simulators ship them (`stock`) or cheaply (`fast`)."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np

from viewrl.core.env_settings import Camera
from viewrl.envs.gl import CONTEXTS, free_contexts_first, import_with_gl
from viewrl.envs.simulator import Pixels

mujoco = import_with_gl("mujoco")

_MESH_GRID = 0.01  # `fast` merges the vertices of a mesh within cells of this side, in metres


class Renderer:
    """Owns a GL context with one model's meshes and textures; draws any instance of that model.

    `fast` simplifies a copy of the model, so it cannot change the physics.
    """

    def __init__(self, model: Any, size: int, *, fast: bool, multisample: bool) -> None:
        model = copy.copy(model)
        model.vis.global_.offwidth = model.vis.global_.offheight = size
        if not multisample:
            model.vis.quality.offsamples = 0
        if fast:
            model.vis.quality.shadowsize = 0
            model.vis.quality.numslices, model.vis.quality.numstacks, model.vis.quality.numquads = 8, 4, 1
            _merge_faces(model)
        self.size, self._closed = size, False
        self._gl = mujoco.GLContext(size, size)
        self._gl.make_current()
        self._context = mujoco.MjrContext(model, mujoco.mjtFontScale.mjFONTSCALE_50)
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self._context)
        self._viewport = mujoco.MjrRect(0, 0, size, size)
        self._option = mujoco.MjvOption()
        self._option.flags[mujoco.mjtVisFlag.mjVIS_RANGEFINDER] = False
        self._scene = mujoco.MjvScene(model, maxgeom=2000)
        if fast:
            for flag in ("SHADOW", "REFLECTION", "SKYBOX", "HAZE"):
                self._scene.flags[getattr(mujoco.mjtRndFlag, f"mjRND_{flag}")] = False
        gl = import_with_gl("OpenGL.GL")
        self.name = str(gl.glGetString(gl.GL_RENDERER).decode())
        CONTEXTS.callback(self.close)
        free_contexts_first()

    def render(self, model: Any, data: Any, cameras: Sequence[int | Camera]) -> Pixels:
        """One image per camera. A camera is the index of one in the model, or a `Camera` placed in the world."""
        self._gl.make_current()  # another renderer may have drawn since
        images = np.empty((len(cameras), self.size, self.size, 3), np.uint8)
        for camera, image in zip(cameras, images, strict=True):
            self._update_scene(model, data, camera)
            mujoco.mjr_render(self._viewport, self._scene, self._context)
            mujoco.mjr_readPixels(image, None, self._viewport, self._context)
        return images[:, ::-1]  # OpenGL's first row is the bottom one

    def close(self) -> None:
        """Free the GL context. This also happens at exit."""
        if not self._closed:
            self._closed = True
            self._gl.make_current()  # MuJoCo frees its objects in whichever context is current
            self._context.free()
            self._gl.free()

    def _update_scene(self, model: Any, data: Any, camera: int | Camera) -> None:
        viewpoint = mujoco.MjvCamera()
        if isinstance(camera, int):
            viewpoint.type, viewpoint.fixedcamid = mujoco.mjtCamera.mjCAMERA_FIXED, camera
        else:
            viewpoint.type = mujoco.mjtCamera.mjCAMERA_USER
            self._place(model, camera)
        mujoco.mjv_updateScene(model, data, self._option, None, viewpoint, mujoco.mjtCatBit.mjCAT_ALL, self._scene)

    def _place(self, model: Any, camera: Camera) -> None:
        _, up, back = np.array(camera.rotation).T
        near, far = model.vis.map.znear * model.stat.extent, model.vis.map.zfar * model.stat.extent
        top = near * np.tan(np.radians(camera.fov) / 2)
        for eye in self._scene.camera:
            eye.pos, eye.forward, eye.up = camera.position, -back, up
            eye.frustum_near, eye.frustum_far, eye.frustum_top, eye.frustum_bottom = near, far, top, -top


def _merge_faces(model: Any) -> None:
    """Snap each mesh's faces to one vertex per grid cell, and drop the faces that collapse."""
    for mesh in range(model.nmesh):
        vertices = model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]]
        span = slice(model.mesh_faceadr[mesh], model.mesh_faceadr[mesh] + model.mesh_facenum[mesh])
        _, first, cell = np.unique(np.floor(vertices / _MESH_GRID), axis=0, return_index=True, return_inverse=True)
        faces = first[cell.ravel()][model.mesh_face[span]]
        corners = np.sort(faces, axis=1)
        _, keep = np.unique(corners, axis=0, return_index=True)
        keep = np.sort(keep[(np.diff(corners[keep], axis=1) > 0).all(axis=1)])
        if len(keep):  # a part smaller than a cell stays whole
            model.mesh_face[span] = faces
            for array in (model.mesh_face, model.mesh_facenormal, model.mesh_facetexcoord):
                array[span][: len(keep)] = array[span][keep]
            model.mesh_facenum[mesh] = len(keep)
