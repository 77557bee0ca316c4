"""Draw MuJoCo scenes, as the simulators ship them (`stock`) or cheaply (`fast`)."""

import copy
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any

import numpy as np

from viewrl.core.env_settings import Camera
from viewrl.envs.gl import CONTEXTS, free_contexts_first, import_with_gl
from viewrl.envs.look import Floats, Look, Mask, Orbit, Pose, Tint
from viewrl.envs.simulator import Pixels

mujoco = import_with_gl("mujoco")

_MESH_GRID = 0.01  # `fast` merges the vertices of a mesh within cells of this side, in metres
_DEFAULT_RGBA = (0.5, 0.5, 0.5, 1)  # a geom with this colour takes its material's
_EFFECTS = [int(getattr(mujoco.mjtRndFlag, f"mjRND_{name}")) for name in ("SHADOW", "REFLECTION", "SKYBOX", "HAZE")]
_GROUND_ALPHA = 254  # of 255. MuJoCo draws a geom as opaque from 0.995 on, so this changes no colour.


class Renderer:
    """Owns a GL context with one model's meshes and textures; draws any instance of that model.

    `fast` simplifies a copy of the model, so it cannot change the physics. `ground` has the ids of the geoms that a
    mask counts as background, besides the sky.
    """

    def __init__(
        self, model: Any, size: int, *, fast: bool, multisample: bool, ground: frozenset[int] = frozenset()
    ) -> None:
        model, self._ground = copy.copy(model), ground
        # Without a skybox and without averaged edges, an image's alpha channel can carry its mask.
        self.masks_in_one_pass = fast and not multisample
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
        self._option = mujoco.MjvOption()
        self._option.flags[mujoco.mjtVisFlag.mjVIS_RANGEFINDER] = False
        self._scene = mujoco.MjvScene(model, maxgeom=2000)
        if fast:
            self._scene.flags[_EFFECTS] = False
        self._viewport, self._opengl = mujoco.MjrRect(0, 0, size, size), import_with_gl("OpenGL.GL")
        self.name = str(self._opengl.glGetString(self._opengl.GL_RENDERER).decode())
        CONTEXTS.callback(self.close)
        free_contexts_first()

    def render(self, model: Any, data: Any, cameras: Sequence[int | Camera]) -> Pixels:
        """One image per camera. A camera is the index of one in the model, or a `Camera` placed in the world."""
        return self.render_as(model, data, cameras, Look(), np.zeros(3))[0]

    def render_as(
        self, model: Any, data: Any, cameras: Sequence[int | Camera], look: Look, focus: Floats
    ) -> tuple[Pixels, Mask | None]:
        """The images of the changed scene, and their mask if it is wanted. Moved cameras turn around `focus`."""
        self._gl.make_current()  # another renderer may have drawn since
        images, masks = [], []
        with _tinted(model, look.tint) if look.tint else nullcontext():
            for view, camera in enumerate(cameras):
                self._update_scene(model, data, camera)
                if look.orbits:
                    self._move_camera(look.orbits[view], focus)
                images.append(self._draw_marking_ground() if look.masked and self.masks_in_one_pass else self._draw())
                if look.masked:
                    masks.append(self._read_mask() if self.masks_in_one_pass else self._draw_mask())
        return np.stack(images), np.stack(masks) if masks else None

    def close(self) -> None:
        """Free the GL context. This also happens at exit."""
        if not self._closed:
            self._closed = True
            self._gl.make_current()  # MuJoCo frees its objects in whichever context is current
            self._context.free()
            self._gl.free()

    def _draw(self) -> Pixels:
        image = np.empty((self.size, self.size, 3), np.uint8)
        mujoco.mjr_render(self._viewport, self._scene, self._context)
        mujoco.mjr_readPixels(image, None, self._viewport, self._context)
        return image[::-1]  # OpenGL's first row is the bottom one

    def _is_ground(self, shape: Any) -> bool:
        return shape.objid in self._ground and shape.objtype == mujoco.mjtObj.mjOBJ_GEOM

    def _draw_mask(self) -> Mask:
        """Draw the present scene again without light: the ground and the sky black, and all else white."""
        scene, effects = self._scene, self._scene.flags[_EFFECTS]
        for shape in scene.geoms[: scene.ngeom]:
            shape.rgba, shape.emission, shape.matid = (0, 0, 0, 1) if self._is_ground(shape) else (1, 1, 1, 1), 1, -1
        scene.nlight, scene.flags[_EFFECTS] = 0, False
        foreground = self._draw()[..., 0]
        scene.flags[_EFFECTS] = effects
        return np.asarray(1 - foreground / 255, np.float32)

    def _draw_marking_ground(self) -> Pixels:
        for shape in filter(self._is_ground, self._scene.geoms[: self._scene.ngeom]):
            shape.rgba[3] = min(shape.rgba[3], _GROUND_ALPHA / 255)
        return self._draw()

    def _read_mask(self) -> Mask:
        """From the last image's alpha, which marks the ground, and is 0 where the sky was left undrawn."""
        gl, rgba = self._opengl, np.empty((self.size, self.size, 4), np.uint8)
        gl.glReadPixels(0, 0, self.size, self.size, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, rgba)
        alpha = rgba[::-1, :, 3]
        return np.asarray((alpha == 0) | (alpha == _GROUND_ALPHA), np.float32)

    def _move_camera(self, orbit: Orbit, focus: Floats) -> None:
        left, right = self._scene.camera  # the eyes of a stereo pair; an image is drawn from between them
        pose = orbit.moved(Pose((left.pos + right.pos) / 2, left.forward.copy(), left.up.copy()), focus)
        for eye in (left, right):
            eye.pos, eye.forward, eye.up = pose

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


@contextmanager
def _tinted(model: Any, tint: Tint) -> Iterator[None]:
    """Change the colours of a model's materials, geoms and lights for a while."""
    arrays = [model.mat_rgba, model.geom_rgba, model.light_diffuse, model.vis.headlight.diffuse]
    originals = [array.copy() for array in arrays]
    own_color = (model.geom_matid < 0) | (model.geom_rgba != _DEFAULT_RGBA).any(1)
    model.mat_rgba[:, :3] = tint.of(model.mat_rgba[:, :3])
    model.geom_rgba[own_color, :3] = tint.of(model.geom_rgba[own_color, :3])
    for light in arrays[2:]:
        light[:] *= tint.light
    try:
        yield
    finally:
        for array, original in zip(arrays, originals, strict=True):
            array[:] = original


def planes(model: Any) -> frozenset[int]:
    """The ids of a model's floors and flat walls."""
    return frozenset(np.flatnonzero(model.geom_type == mujoco.mjtGeom.mjGEOM_PLANE).tolist())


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
