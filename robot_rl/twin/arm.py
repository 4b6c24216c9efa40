"""What every arm of the twin has: orders that time out, a state, a reflex and a gripper."""

import math
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable
from typing import Any

import mujoco
import numpy as np

from robot_rl.control.workspace import Workspace
from robot_rl.core.errors import ConfigError
from robot_rl.core.pose import Array, Pose, all_finite, norm
from robot_rl.core.spec import Gains
from robot_rl.core.state import ArmState
from robot_rl.twin.description import describe_arm
from robot_rl.twin.realism import Joints, Sensors
from robot_rl.twin.settings import TICK, TwinSettings

GRIPPER_SECONDS = 0.6
"""For the whole stroke."""

_SQUEEZE = 0.003  # m past closed, so that the fingers hold a thin part with their full force
_TO_XYZW = np.array([1, 2, 3, 0])


class Fingers:
    """Ramps the target of the tool's actuator `gripper`, whose force limit then sets the squeeze."""

    def __init__(self, model: mujoco.MjModel, data: mujoco.MjData, actuator: int) -> None:
        joint = model.joint(model.actuator_trnid[actuator, 0])
        self._stroke, self._data, self._actuator = float(joint.range[1]), data, actuator
        self._joint = data.joint(joint.id).qpos
        self._step = self._stroke * model.opt.timestep / GRIPPER_SECONDS
        self._goal = data.ctrl[actuator] = self._stroke
        coupled = model.eq_obj1id[(model.eq_type == mujoco.mjtEq.mjEQ_JOINT) & (model.eq_obj2id == joint.id)]
        data.qpos[model.jnt_qposadr[[joint.id, *coupled]]] = self._stroke

    @property
    def opening(self) -> float:
        return min(max(float(self._joint[0]) / self._stroke, 0.0), 1.0)

    def set_target(self, opening: float) -> None:
        goal = self._stroke if opening > 0.5 else -_SQUEEZE
        if goal != self._goal:
            self._goal, self._data.ctrl[self._actuator] = goal, self._joint[0]

    def drive(self) -> None:
        controls, actuator = self._data.ctrl, self._actuator
        controls[actuator] += min(max(self._goal - controls[actuator], -self._step), self._step)


class TwinArm(ABC):
    """Follows target poses. A subclass says how its joints do so.

    `state` is what it reports, which may be late and noisy, and `true_state` what is so.
    """

    def __init__(
        self,
        model: mujoco.MjModel,
        data: mujoco.MjData,
        prefix: str,
        gains: Gains,
        start: Pose,
        settings: TwinSettings,
    ) -> None:
        """Put the tool at `start`. Above `settings.reflex_force` the arm faults and holds, as a Franka does."""
        self._model, self._data = model, data
        self._reflex_force, self._target_timeout = settings.reflex_force, settings.target_timeout
        self._action_delay = settings.action_delay
        self._orders: deque[tuple[float, Callable[[Any], None], Any]] = deque()
        self.sensors = Sensors(settings) if settings.sensor_delay or settings.noise else None
        self._site = model.site(f"{prefix}tool").id
        self.tool = tool = int(model.site_bodyid[self._site])
        """The id of the body that carries the tool point."""
        self._motors = motors = arm_motors(model, prefix)
        joints = model.actuator_trnid[motors, 0]
        home = model.numeric(f"{prefix}home").data
        if len(home) != len(motors) or (np.diff(joints) <= 0).any() or (np.diff(motors) != 1).any():
            raise ConfigError("An arm's MJCF needs its actuators in the joints' order, and a numeric 'home' of them.")
        if abs(model.site_quat[self._site, 0]) < 1 - 1e-9:
            raise ConfigError('A tool\'s MJCF needs its site "tool" not turned.')
        self.joint_names = [model.joint(joint).name for joint in joints]
        self._places, self._dofs = model.jnt_qposadr[joints], model.jnt_dofadr[joints]
        # Views of MuJoCo's own memory, taken once: looking them up at every step costs as much as the physics.
        # Joints without an actuator, such as a gear's backlash, move the tool too.
        moving = span(np.flatnonzero(np.isin(model.dof_bodyid, _carriers(model, tool))))
        self._speeds, self._controls = data.qvel[moving], data.ctrl[span(motors)]
        # The site is not turned within its body, so the body's quaternion is the tool's.
        self._position, self._wxyz = data.site_xpos[self._site], data.xquat[tool]
        beyond_flange = (model.body_rootid == model.body_rootid[tool]) & (np.arange(model.nbody) >= tool)
        self._contacts = data.cfrc_ext[span(np.flatnonzero(beyond_flange))]
        self._load = np.zeros_like(self._contacts)
        jacobian = np.zeros((6, model.nv))
        self._linear, self._angular, self._jacobian = jacobian[:3], jacobian[3:], jacobian[:, moving]
        gripper = mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_ACTUATOR, f"{prefix}gripper")
        self.fingers = Fingers(model, data, gripper) if gripper >= 0 else None
        self._home, self._ranges = home, model.jnt_range[joints]
        limited = zip(self.joint_names, self._ranges.tolist(), model.jnt_limited[joints], strict=True)
        self.joint_ranges = {name: (low, high) for name, (low, high), is_limited in limited if is_limited}
        self._gains, self._factors = gains, (1.0, 1.0)
        self._prepare(prefix, settings)
        self.place(start)

    @property
    def response(self) -> tuple[float, float, float]:
        """What `respond` was last given."""
        return (*self._factors, self._action_delay)

    def place(self, start: Pose) -> None:
        """Put the tool there, at rest, as if the arm had just been switched on."""
        self._speeds[:] = 0
        self._start_at(start)
        self._apply_gains()
        self._orders.clear()
        self.fault = ""
        self.hold()
        self.measure(1)

    def describe(self, base: str, tool: str) -> str:
        """Its URDF, with these names for the first and the last link."""
        return describe_arm(self._model, self._site, self._motors.tolist(), base, tool)

    def require_reach(self, workspace: Workspace) -> None:  # noqa: B027
        """Raises `ConfigError` if it is out of reach, for an arm that a real one's driver would refuse."""

    def joints(self) -> Joints:
        """Positions (rad), speeds (rad/s) and torques (Nm), each (n,), as old as `state`."""
        return self._late_joints if self.sensors else self._true_joints()

    def set_target(self, target: Pose) -> None:
        """Follow a base-frame pose until it times out, since the controller can die. Ignored in a fault."""
        if not self.fault and all_finite(target.as_list()):
            self._order(self._follow, target)

    def set_wrench(self, wrench: Array) -> None:
        """Exert a (6,) wrench in tool axes on top of the spring's, until it times out. Ignored in a fault."""
        if not self.fault and all_finite(wrench.tolist()):
            self._order(self._exert, wrench.copy())

    def set_gripper(self, opening: float) -> None:
        if self.fingers and not self.fault:
            self._order(self.fingers.set_target, opening)

    def set_gains(self, gains: Gains) -> None:
        if gains is not self._gains:
            self._gains = gains
            self._apply_gains()

    def respond(self, stiffness: float, damping: float, action_delay: float) -> None:
        """From now on, act as if the gains were multiplied by these, and obey so many seconds late."""
        self._factors, self._action_delay = (stiffness, damping), action_delay
        self._apply_gains()

    def recover(self) -> None:
        """Clear a reflex. The target restarts from the measured pose."""
        if self.fault:
            self.fault = ""
            self.hold()

    def hold(self) -> None:
        """Stay at the present pose."""
        self._target, self._target_expires = self._own_pose(), math.inf
        self._wrench: Array | None = None
        self._wrench_expires = math.inf

    def begin_tick(self) -> None:
        """Obey the orders that have arrived by now, and drop those that have timed out."""
        while self._orders and self._orders[0][0] < self._data.time + TICK / 2:
            _, obey, value = self._orders.popleft()
            obey(value)
        if self._data.time > self._target_expires:
            self.hold()
        if self._data.time > self._wrench_expires:
            self._wrench = None

    @abstractmethod
    def drive(self) -> None:
        """Set the controls, between the two halves of a step."""

    def feel(self) -> None:
        """Add up the contacts' load, after a step."""
        self._load += self._contacts

    def measure(self, steps: int) -> None:
        """Renew `state`, whose wrench is the mean over the `steps` since the last call."""
        model, data, pose = self._model, self._data, self._pose()
        load, self._load[:] = self._load.sum(0) / steps, 0
        # MuJoCo gives contact loads as torque then force, about the whole arm's centre of mass.
        torque, force, moment = load[:3], load[3:], np.empty(3)
        mujoco.mju_cross(moment, data.subtree_com[model.body_rootid[self.tool]] - pose.position, force)
        wrench, twist = np.concatenate([force, torque + moment]), self._tool_jacobian().dot(self._speeds)
        opening = self.fingers.opening if self.fingers else None
        self.true_state = ArmState(pose, pose.to_own_axes(twist), pose.to_own_axes(wrench), opening)
        self.state = self._report(self.true_state)
        if self.sensors:
            self.state, self._late_joints = self.sensors.report(self.state, self._true_joints())
        if norm(force) > self._reflex_force and not self.fault:
            self.fault = f"collision reflex at {norm(force):.0f} N"
            self._orders.clear()
            self.hold()

    def _apply_gains(self) -> None:
        factors = dict(zip(("stiffness", "damping"), self._factors, strict=True))
        factors |= {f"rotation_{name}": factor for name, factor in factors.items()}
        scaled = {name: factor * getattr(self._gains, name) for name, factor in factors.items()}
        self._use_gains(self._gains.model_copy(update=scaled))

    def _order(self, obey: Callable[[Any], None], value: Any) -> None:
        if self._action_delay or self._orders:  # none may overtake one from a start with a longer delay
            self._orders.append((self._data.time + self._action_delay, obey, value))
        else:
            obey(value)

    def _follow(self, target: Pose) -> None:
        self._target, self._target_expires = target, self._data.time + self._target_timeout

    def _exert(self, wrench: Array) -> None:
        self._wrench = self._pose().to_parent_axes(wrench) if wrench.any() else None
        self._wrench_expires = self._data.time + self._target_timeout

    @abstractmethod
    def _prepare(self, prefix: str, settings: TwinSettings) -> None:
        """Called once, before the first `_start_at`."""

    @abstractmethod
    def _start_at(self, start: Pose) -> None:
        """Put the joints where the tool is at `start`, and begin their control anew."""

    @abstractmethod
    def _use_gains(self, gains: Gains) -> None: ...

    @abstractmethod
    def _true_joints(self) -> Joints: ...

    def _report(self, truth: ArmState) -> ArmState:
        """What the arm makes of its true state."""
        return truth

    def _own_pose(self) -> Pose:
        """Where the arm takes its tool to be."""
        return self._pose()

    def _pose(self) -> Pose:
        return Pose(self._position.copy(), self._wxyz[_TO_XYZW])

    def _tool_jacobian(self) -> Array:
        mujoco.mj_jacSite(self._model, self._data, self._linear, self._angular, self._site)
        return self._jacobian


def arm_motors(model: mujoco.MjModel, prefix: str) -> np.ndarray:
    """The ids of the actuators on the joints that carry the tool. Raises `ConfigError` if there are none."""
    bodies = _carriers(model, int(model.site(f"{prefix}tool").bodyid[0]))
    on_joint = model.actuator_trntype == mujoco.mjtTrn.mjTRN_JOINT
    motors = np.flatnonzero(
        on_joint & np.isin(model.actuator_trnid[:, 0], np.flatnonzero(np.isin(model.jnt_bodyid, bodies)))
    )
    if not len(motors):
        raise ConfigError("An arm's MJCF needs an actuator on each joint.")
    return motors


def span(indices: np.ndarray) -> slice:
    return slice(indices[0], indices[-1] + 1)


def _carriers(model: mujoco.MjModel, body: int) -> list[int]:
    """The bodies between it and the world."""
    parent = int(model.body_parentid[body])
    return [parent, *_carriers(model, parent)] if parent else []
