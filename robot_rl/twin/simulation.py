"""A scene and its arms in MuJoCo."""

from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import mujoco
import numpy as np

from robot_rl.core.errors import ConfigError, unknown_choice
from robot_rl.core.pose import Array, Pose
from robot_rl.core.scene import Memory, Scene, Truth, share_model
from robot_rl.core.spec import Gains
from robot_rl.twin.appearance import SURFACE_ASSETS, Appearance
from robot_rl.twin.arm import TwinArm, arm_motors
from robot_rl.twin.contacts import ContactLog
from robot_rl.twin.looks import Look
from robot_rl.twin.model import PREFIXES, build_model
from robot_rl.twin.own_scene import checked
from robot_rl.twin.realism import Conditions, draw_response
from robot_rl.twin.settings import TICK, TwinSettings, ticks
from robot_rl.twin.torque_arm import TorqueArm

_TO_XYZW, _TO_WXYZ = np.array([1, 2, 3, 0]), np.array([3, 0, 1, 2])


class Twin:
    """The physics. Its `arms` take targets, and hold their newest `state`."""

    def __init__(self, scene: Scene, gains: Gains, starts: Sequence[Pose], settings: TwinSettings) -> None:
        """Put each arm's tool at its start."""
        self.scene, self.settings = checked(scene), settings
        self.model = model = build_model(
            scene, settings.arm, SURFACE_ASSETS if settings.textured else "", settings.flange
        )
        self.data = mujoco.MjData(model)
        self.arms = [
            _kind_of_arm(model, prefix)(model, self.data, prefix, gains, start, settings)
            for prefix, start in zip(PREFIXES, starts, strict=False)
        ]
        roots = model.body_rootid[[arm.tool for arm in self.arms]]
        self._loose_joints = np.flatnonzero(~np.isin(model.body_rootid[model.jnt_bodyid], roots))
        self._conditions = Conditions(model, self.data, [arm.tool for arm in self.arms], settings)
        self._contacts = ContactLog(model, self.data, [arm.tool for arm in self.arms])
        self._tool_names = [model.body(arm.tool).name for arm in self.arms]
        self._backward = False
        self.adopt(scene)
        self._appearance = Appearance(model, settings)
        self.room = Look(settings.mismatch.seed, settings.mismatch.light, 0.0, [])
        """The light that every start shares. `look` is the start's own."""
        self._past: deque[Array] = deque(maxlen=1 + ticks(settings.sensor_delay))
        self._seen = mujoco.MjData(model) if settings.sensor_delay else None
        self.lay_out(0)

    def adopt(self, scene: Scene) -> None:
        """Judge and lay out by this scene from now on. Nothing moves. One of another model never succeeds."""
        self._lacks_parts = not share_model(self.scene, scene)
        if self._lacks_parts:
            return
        self.scene = checked(scene)
        self._watched = {name: self.data.body(self._body(name).id) for name in scene.watched}
        for name in scene.keep_off:
            if name not in self._contacts.known:
                raise unknown_choice(f"body or geom in {type(scene).__name__}.keep_off", name, self._contacts.known)
        # Most scenes have no use for the truth at every tick, which is slow to gather.
        hooks = ("update_memory", "has_failed", "colours")
        self._follows = scene.keep_off or any(getattr(type(scene), hook) is not getattr(Scene, hook) for hook in hooks)

    def truth(self, backward: bool = False) -> Truth:
        states = [arm.true_state for arm in self.arms]
        return Truth(
            [state.pose for state in states],
            {name: Pose(body.xpos.copy(), body.xquat[_TO_XYZW]) for name, body in self._watched.items()},
            [state.opening for state in states if state.opening is not None],
            backward,
            self._contacts.pairs(),
            self._memory,
        )

    def succeeded(self, backward: bool = False) -> bool:
        return not (self.failed or self._lacks_parts) and bool(self.scene.succeeded(self.truth(backward)))

    def begin_episode(self) -> None:
        """Forget the last episode, and what the reset has touched since."""
        self._memory: Memory = {}
        self.failed = False
        """Whether the scene has declared this episode lost."""
        self.collided = False if self.scene.keep_off else None
        """Whether a tool has touched something in `Scene.keep_off` during this episode. None if that is empty."""
        self._contacts.clear()
        self._paint(self.truth(self._backward))

    def turn(self, backward: bool) -> None:
        """Say which way the task runs. A change begins an episode, as what was right one way may fail the other."""
        if backward != self._backward:
            self._backward = backward
            self.begin_episode()

    def lay_out(self, seed: int) -> None:
        """Put the scene's things at rest where `seed` puts them, and draw that start's faults. The arms stay."""
        model, data, self.seed = self.model, self.data, seed
        self._conditions.begin(seed)
        self._appearance.begin(seed)
        for number, arm in enumerate(self.arms):
            arm.respond(*draw_response(self.settings, seed, number))
            if arm.sensors:
                arm.sensors.begin(seed, number)
        for index in self._loose_joints:
            joint, first = data.joint(index), model.jnt_qposadr[index]
            joint.qpos[:], joint.qvel[:] = model.qpos0[first : first + len(joint.qpos)], 0
        layout = self.scene.place(np.random.default_rng(seed), [arm.true_state.pose for arm in self.arms])
        for name, place in layout.items():
            if isinstance(place, Pose):
                self._put(name, place)
            else:
                data.joint(self._named("joint", name, model.njnt).id).qpos[:] = place
        mujoco.mj_forward(model, data)
        self.begin_episode()
        self.look = Look(seed, self.settings.light, self.settings.clutter, list(self.truth().bodies.values()))
        self._past.clear()  # however late the cameras are, an episode must not begin with the last one's scene
        self._past.append(data.qpos.copy())

    def ignore_contacts(self) -> None:
        """From now on everything passes through everything else. Gravity then no longer moves the scene's things."""
        self.model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONTACT
        self.model.body_gravcomp[self.model.jnt_bodyid[self._loose_joints]] = 1

    def seen(self) -> mujoco.MjData:
        """Where things were when the frames that arrive now were taken."""
        model, seen = self.model, self._seen
        if seen is None:
            return self.data
        seen.qpos[:], seen.mocap_pos[:], seen.mocap_quat[:] = self._past[0], self.data.mocap_pos, self.data.mocap_quat
        for stage in (mujoco.mj_kinematics, mujoco.mj_comPos, mujoco.mj_camlight, mujoco.mj_flex, mujoco.mj_tendon):
            stage(model, seen)
        return seen

    def tick(self) -> None:
        """Advance by `TICK`."""
        model, data, arms = self.model, self.data, self.arms
        steps = round(TICK / model.opt.timestep)
        for arm in arms:
            arm.begin_tick()
        if self.settings.disturbance:
            self._conditions.push()
        self._contacts.clear()
        for _ in range(steps):
            mujoco.mj_step1(model, data)
            for arm in arms:
                arm.drive()
            mujoco.mj_step2(model, data)
            mujoco.mj_rnePostConstraint(model, data)
            self._contacts.note_step()
            for arm in arms:
                arm.feel()
        for arm in arms:
            arm.measure(steps)
        if self._seen:
            self._past.append(data.qpos.copy())
        if self._follows:
            self._follow_episode()

    def _follow_episode(self) -> None:
        scene, before = self.scene, self.truth(self._backward)
        self._memory = scene.update_memory(before)
        truth = replace(before, memory=self._memory)
        self.failed = self.failed or bool(scene.has_failed(truth))
        if any(truth.touching(tool, name) for tool in self._tool_names for name in scene.keep_off):
            self.collided = True
        self._paint(truth)

    def _paint(self, truth: Truth) -> None:
        for name, colour in self.scene.colours(truth).items():
            self._named("geom", name, self.model.ngeom).rgba[:] = colour

    def _put(self, name: str, pose: Pose) -> None:
        body, wxyz = self._body(name), pose.quaternion[_TO_WXYZ]
        if (mocap := body.mocapid[0]) >= 0:
            self.data.mocap_pos[mocap], self.data.mocap_quat[mocap] = pose.position, wxyz
        elif body.dofnum[0] == 6:
            self.data.joint(body.jntadr[0]).qpos[:] = [*pose.position, *wxyz]
        else:
            raise ConfigError(f"The scene places the body '{name}', which needs mocap=\"true\" or a <freejoint/>.")

    def _body(self, name: str) -> Any:
        return self._named("body", name, self.model.nbody)

    def _named(self, kind: str, name: str, count: int) -> Any:
        find = getattr(self.model, kind)
        try:
            return find(name)
        except KeyError:
            names = filter(None, (find(index).name for index in range(count)))
            raise unknown_choice(f"{kind} in the scene's MJCF", name, names) from None


def _kind_of_arm(model: mujoco.MjModel, prefix: str) -> type[TwinArm]:
    if not (model.actuator_biasprm[arm_motors(model, prefix), 1] < 0).all():
        return TorqueArm
    from robot_rl.twin.position_arm import PositionArm  # only this one needs Pinocchio

    return PositionArm
