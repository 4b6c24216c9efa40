"""One arm of the twin, under torque control, and its gripper."""

import math
from collections import deque
from collections.abc import Callable
from typing import Any

import mujoco
import numpy as np

from robot_rl.control.impedance import ImpedanceLaw
from robot_rl.core.errors import ConfigError, RobotError
from robot_rl.core.pose import Array, Pose, all_finite, norm
from robot_rl.core.spec import Gains
from robot_rl.core.state import ArmState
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


class TwinArm:
    """Follows target poses through the impedance law, at every step of the physics.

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
        joints = np.flatnonzero(model.body_rootid[model.jnt_bodyid] == model.body_rootid[tool])
        joints = joints[model.jnt_bodyid[joints] < tool]
        motors = np.flatnonzero(np.isin(model.actuator_trnid[:, 0], joints))
        home = mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_NUMERIC, f"{prefix}home")
        if home < 0 or not len(joints) == len(motors) == model.numeric_size[home] >= 6:
            raise ConfigError("An arm's MJCF needs six or more joints, a motor for each, and a numeric 'home' of them.")
        geared = (model.actuator_gear[motors, 0] * model.actuator_gainprm[motors, 0] != 1).any()
        if geared or model.actuator_biastype[motors].any() or (model.actuator_trnid[motors, 0] != joints).any():
            raise ConfigError("An arm's MJCF needs a plain <motor> of gear 1 for each joint, in the joints' order.")
        if abs(model.site_quat[self._site, 0]) < 1 - 1e-9 or model.body_gravcomp[tool] != 1:
            raise ConfigError('A tool\'s MJCF needs its site "tool", not turned, in a body with gravcomp="1".')
        self.joint_names = [model.joint(joint).name for joint in joints]
        # Views of MuJoCo's own memory, taken once: looking them up at every step costs as much as the physics.
        places, dofs = _span(model.jnt_qposadr[joints]), _span(model.jnt_dofadr[joints])
        self._joints, self._speeds, self._torques = data.qpos[places], data.qvel[dofs], data.ctrl[_span(motors)]
        # The site is not turned within its body, so the body's quaternion is the tool's.
        self._position, self._wxyz = data.site_xpos[self._site], data.xquat[tool]
        beyond_flange = (model.body_rootid == model.body_rootid[tool]) & (np.arange(model.nbody) >= tool)
        self._contacts = data.cfrc_ext[_span(np.flatnonzero(beyond_flange))]
        self._load = np.zeros_like(self._contacts)
        jacobian = np.zeros((6, model.nv))
        self._linear, self._angular, self._jacobian = jacobian[:3], jacobian[3:], jacobian[:, dofs]
        gripper = mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_ACTUATOR, f"{prefix}gripper")
        self.fingers = Fingers(model, data, gripper) if gripper >= 0 else None
        self._home, self._ranges = model.numeric(home).data, model.jnt_range[joints]
        limited = zip(self.joint_names, self._ranges.tolist(), model.jnt_limited[joints], strict=True)
        self.joint_ranges = {name: (low, high) for name, (low, high), is_limited in limited if is_limited}
        self._gains, self._factors = gains, (1.0, 1.0)
        self.place(start)

    @property
    def response(self) -> tuple[float, float, float]:
        """What `respond` was last given."""
        return (*self._factors, self._action_delay)

    def place(self, start: Pose) -> None:
        """Put the tool there, at rest, as if the arm had just been switched on."""
        self._joints[:], self._speeds[:] = self._home, 0
        self._solve_joints(start, self._ranges)
        self._law = ImpedanceLaw(self._gains, self._joints, self._model.opt.timestep, _solve_by_cholesky)
        self._apply_gains()
        self._orders.clear()
        self.fault = ""
        self.hold()
        self.measure(1)

    def joints(self) -> Joints:
        """Positions (rad), speeds (rad/s) and torques without gravity (Nm), each (n,), as old as `state`."""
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
        self._target, self._target_expires = self._pose(), math.inf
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

    def drive(self) -> None:
        """Set the torques, between the two halves of a step."""
        self._torques[:] = self._law.torque(
            self._pose(), self._target, self._tool_jacobian(), self._joints, self._speeds, self._wrench
        )
        if self.fingers:
            self.fingers.drive()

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
        self.state = self.true_state = ArmState(pose, pose.to_own_axes(twist), pose.to_own_axes(wrench), opening)
        if self.sensors:
            self.state, self._late_joints = self.sensors.report(self.true_state, self._true_joints())
        if norm(force) > self._reflex_force and not self.fault:
            self.fault = f"collision reflex at {norm(force):.0f} N"
            self._orders.clear()
            self.hold()

    def _apply_gains(self) -> None:
        factors = dict(zip(("stiffness", "damping"), self._factors, strict=True))
        factors |= {f"rotation_{name}": factor for name, factor in factors.items()}
        scaled = {name: factor * getattr(self._gains, name) for name, factor in factors.items()}
        self._law.set_gains(self._gains.model_copy(update=scaled))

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

    def _true_joints(self) -> Joints:
        return self._joints.copy(), self._speeds.copy(), self._torques.copy()

    def _pose(self) -> Pose:
        return Pose(self._position.copy(), self._wxyz[_TO_XYZW])

    def _tool_jacobian(self) -> Array:
        mujoco.mj_jacSite(self._model, self._data, self._linear, self._angular, self._site)
        return self._jacobian

    def _solve_joints(self, pose: Pose, ranges: Array) -> None:
        """Damped least squares from the home posture."""
        joints = self._joints
        for _ in range(200):
            mujoco.mj_forward(self._model, self._data)
            offset, jacobian = self._pose().offset_to(pose), self._tool_jacobian()
            if norm(offset) < 1e-6:
                return
            joints += 0.5 * np.linalg.solve(jacobian @ jacobian.T + 1e-3 * np.eye(6), offset) @ jacobian
            joints[:] = joints.clip(*ranges.T)
        raise RobotError(f"The twin's arm cannot reach task.reset.position {pose.position.tolist()}.")


def _span(indices: np.ndarray) -> slice:
    return slice(indices[0], indices[-1] + 1)


def _solve_by_cholesky(matrix: Array, vector: Array) -> Array:
    """A quarter of the time of `np.linalg.solve`, whose checks outweigh a 6 by 6 system."""
    solution = np.empty(len(vector))
    mujoco.mju_cholFactor(matrix, 0.0)
    mujoco.mju_cholSolve(solution, matrix, vector)
    return solution
