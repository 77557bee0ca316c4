"""PyBullet's Ant, with cameras that follow it, as Keypoint3D and the MFSC paper use it.

Images always come from PyBullet's software renderer, so they are the same on every machine.
"""

import importlib
import os
import weakref
from functools import partial
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from viewrl.core.env_settings import Camera, EnvSettings
from viewrl.envs.look import Look, Mask, Pose, Tint
from viewrl.envs.simulator import Outcome, Pixels, Simulator, Vector


def _import_quietly(name: str) -> ModuleType:
    """Import a module with standard error switched off, since PyBullet prints its build date there."""
    saved, nowhere = os.dup(2), os.open(os.devnull, os.O_WRONLY)
    try:
        os.dup2(nowhere, 2)
        return importlib.import_module(name)
    finally:
        os.dup2(saved, 2)
        os.close(saved)
        os.close(nowhere)


bullet = _import_quietly("pybullet")
_MODEL = importlib.import_module("pybullet_data").getDataPath() + "/mjcf/ant.xml"

STEP_SECONDS = 0.0165
_TORQUE = 250
_FALLEN_HEIGHT = 0.26
_GOAL = np.array([1000.0, 0.0])
_FOCUS = np.array([0, 0, 0.5])  # about where the torso is on the stage
_COLORS = {
    "ant": np.array([(60, 186, 84), (244, 194, 13), (219, 50, 54), (72, 133, 237)]) / 256,  # in turn, by link
    "ant-no-color": np.array([(0.8, 0.6, 0.4)]),
}


def ant_reward(
    before: NDArray[Any], after: NDArray[Any], action: Vector, angles: NDArray[Any], speeds: NDArray[Any]
) -> float:
    """The reward of PyBullet's AntBulletEnv.

    `before` and `after` are the torso's positions, and `angles` run from -1 to 1 between each joint's limits.
    """
    alive = 1 if after[2] > _FALLEN_HEIGHT else -1
    progress = (np.linalg.norm(_GOAL - before[:2]) - np.linalg.norm(_GOAL - after[:2])) / STEP_SECONDS
    effort = 2 * np.abs(action * 0.1 * speeds).mean() + 0.1 * np.square(action).mean()
    return float(alive + progress - effort - 0.1 * np.count_nonzero(np.abs(angles) > 0.99))


class _Client:
    """PyBullet's functions, bound to a physics server of their own."""

    def __init__(self) -> None:
        self.number = bullet.connect(bullet.DIRECT)
        weakref.finalize(self, bullet.disconnect, self.number)

    def __getattr__(self, name: str) -> Any:
        return partial(getattr(bullet, name), physicsClientId=self.number)


class Stage:
    """A copy of the ant that is used only for drawing. It takes the simulated ant's pose, but stays above the origin.

    So the fixed cameras follow the ant, and it keeps its shadow, which TinyRenderer casts only near the origin.
    Ants must not share a stage, since each counts the frames drawn on it; see `Ant.render_as`.
    """

    def __init__(self, name: str, settings: EnvSettings) -> None:
        self.client, self.settings, self.shadow = _Client(), settings, settings.rendering == "stock"
        if self.shadow:  # the shadow needs a floor to fall on; without one, the white background serves as the floor
            shape = self.client.createVisualShape(bullet.GEOM_BOX, halfExtents=[1.7, 1.7, 0.01], rgbaColor=[1, 1, 1, 1])
            self.client.createMultiBody(0, -1, shape, [0, 0, -0.01])
        (self.body,) = self.client.loadMJCF(_MODEL)
        links = 1 + self.client.getNumJoints(self.body)
        self._colors = _COLORS[name][np.arange(links) % len(_COLORS[name])]
        self._paint(None)

    def render(self, height: float, orientation: Any, angles: dict[int, float]) -> Pixels:
        """One image per camera."""
        return self.render_as(height, orientation, angles, Look())[0]

    def render_as(
        self, height: float, orientation: Any, angles: dict[int, float], look: Look
    ) -> tuple[Pixels, Mask | None]:
        """The images of the changed scene, and their mask if it is wanted."""
        self.client.resetBasePositionAndOrientation(self.body, [0, 0, height], orientation)
        for joint, angle in angles.items():
            self.client.resetJointState(self.body, joint, angle)
        if look.tint is not self._tint:
            self._paint(look.tint)
        images, masks = [], []
        for view, camera in enumerate(self.settings.cameras):
            _, up, back = np.array(camera.rotation).T
            pose = Pose(np.array(camera.position), -back, up)
            pixels, bodies = self._draw(look.orbits[view].moved(pose, _FOCUS) if look.orbits else pose, camera, look)
            images.append(np.asarray(pixels, np.uint8).reshape(self.settings.size, -1, 4)[..., :3])
            if look.masked:
                masks.append(np.reshape(bodies, images[-1].shape[:2]) != self.body)
        return np.stack(images), np.array(masks, np.float32) if masks else None

    def _paint(self, tint: Tint | None) -> None:
        self._tint = tint
        for link, color in enumerate(tint.of(self._colors) if tint else self._colors, -1):
            self.client.changeVisualShape(self.body, link, rgbaColor=[*color, 1])

    def _draw(self, pose: Pose, camera: Camera, look: Look) -> tuple[Any, Any]:
        """Each pixel's colour, and the number of the body that it shows."""
        size = self.settings.size
        projection = list(bullet.computeProjectionMatrixFOV(camera.fov, 1, 0.001, 10))
        # This renderer samples a pixel at its corner. Half a pixel's shift puts the axis in the image's middle.
        projection[8] += 1 / size
        projection[9] += 1 / size
        _, _, pixels, _, bodies = self.client.getCameraImage(
            size,
            size,
            bullet.computeViewMatrix(pose.position, pose.position + pose.forward, pose.up),
            projection,
            shadow=int(self.shadow),
            lightColor=look.tint.light / look.tint.light.max() if look.tint else (1, 1, 1),  # over 1 would overflow
            flags=0 if look.masked else bullet.ER_NO_SEGMENTATION_MASK,
            renderer=bullet.ER_TINY_RENDERER,
        )
        return pixels, bodies


class Ant(Simulator):
    """Walk along x. The episode terminates when the torso sinks to the ground."""

    action_dim = 8

    def __init__(self, name: str, settings: EnvSettings) -> None:
        self.views, self.client, self.stage = len(settings.cameras), _Client(), Stage(name, settings)
        self._repeat, self._frames_drawn = settings.action_repeat, 0

    def reset(self, seed: int, number: int | None = None) -> None:
        self._build()  # anew, because a restored world would keep contacts from earlier episodes
        for joint, angle in zip(self.joints, np.random.default_rng(seed).uniform(-0.1, 0.1, 8), strict=True):
            self.client.resetJointState(self.body, joint, angle, 0)
        self.client.stepSimulation()
        self._steps, self._moved = 0, True
        self.torso = self._torso_before = np.array(self.client.getBasePositionAndOrientation(self.body)[0])

    def step(self, action: Vector) -> Outcome:
        self.client.setJointMotorControlArray(self.body, self.joints, bullet.TORQUE_CONTROL, forces=_TORQUE * action)
        self.client.stepSimulation()
        self._steps, self._moved = self._steps + 1, True
        self._torso_before, self.torso = self.torso, np.array(self.client.getBasePositionAndOrientation(self.body)[0])
        reward = ant_reward(self._torso_before, self.torso, action, *self._joint_states())
        return Outcome(reward, terminated=bool(self.torso[2] <= _FALLEN_HEIGHT))

    def render(self) -> Pixels:
        return self.render_as(Look())[0]

    def render_as(self, look: Look) -> tuple[Pixels, Mask | None]:
        """An image depends on the episode alone, so that a resumed run sees what an uninterrupted one would.

        TinyRenderer alternates between two roundings from one frame to the next, which moves a rare pixel by one level.
        Where frames were left out or added, drawing one more brings it back in step with the episode's actions.
        """
        orientation = self.client.getBasePositionAndOrientation(self.body)[1]
        angles = {joint: self.client.getJointState(self.body, joint)[0] for joint in self.joints}
        if self._moved and (self._frames_drawn - self._steps // self._repeat) % 2:
            self.stage.render_as(self.torso[2], orientation, angles, look)
            self._frames_drawn += 1
        self._frames_drawn, self._moved = self._frames_drawn + 1, False
        return self.stage.render_as(self.torso[2], orientation, angles, look)

    def true_state(self) -> Vector:
        angles, speeds = self._joint_states()
        orientation = self.client.getBasePositionAndOrientation(self.body)[1]
        motion = self.client.getBaseVelocity(self.body)  # linear, then angular
        return np.concatenate([self.torso[2:], orientation, angles, *motion, 0.1 * speeds], dtype=np.float32)

    def extra(self) -> Vector:
        """The torso's (cbrt(x) - 1, y) one step ago and now. The images cannot show it, since the floor is plain."""
        return np.array([v for x, y, _ in (self._torso_before, self.torso) for v in (np.cbrt(x) - 1, y)], np.float32)

    def renderer(self) -> str:
        return "TinyRenderer"

    def _build(self) -> None:
        client = self.client
        client.resetSimulation()
        client.setGravity(0, 0, -9.8)
        client.setDefaultContactERP(0.9)
        client.setPhysicsEngineParameter(
            fixedTimeStep=STEP_SECONDS, numSubSteps=4, numSolverIterations=5, deterministicOverlappingPairs=1
        )
        floor = client.createMultiBody(0, client.createCollisionShape(bullet.GEOM_PLANE))
        client.changeDynamics(floor, -1, lateralFriction=0.8, restitution=0.5)
        flags = bullet.URDF_USE_SELF_COLLISION | bullet.URDF_USE_SELF_COLLISION_EXCLUDE_ALL_PARENTS
        (self.body,) = client.loadMJCF(_MODEL, flags=flags)
        links = [client.getJointInfo(self.body, link) for link in range(client.getNumJoints(self.body))]
        hinges = [link for link in links if link[2] == bullet.JOINT_REVOLUTE]
        self.joints, self._limits = [hinge[0] for hinge in hinges], np.array([hinge[8:10] for hinge in hinges]).T
        client.setJointMotorControlArray(self.body, self.joints, bullet.VELOCITY_CONTROL, forces=[0] * 8)  # motors off

    def _joint_states(self) -> tuple[NDArray[Any], NDArray[Any]]:
        """The joints' angles, scaled to [-1, 1] between their limits, and their speeds."""
        angles, speeds = np.array([state[:2] for state in self.client.getJointStates(self.body, self.joints)]).T
        low, high = self._limits
        return (2 * angles - low - high) / (high - low), speeds


make = Ant
