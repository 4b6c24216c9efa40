"""An arm of the twin under torque control, as a Franka is."""

import mujoco
import numpy as np

from robot_rl.control.impedance import ImpedanceLaw
from robot_rl.core.errors import ConfigError, RobotError
from robot_rl.core.pose import Array, Pose, norm
from robot_rl.core.spec import Gains
from robot_rl.twin.arm import TwinArm, span
from robot_rl.twin.realism import Joints
from robot_rl.twin.settings import TwinSettings


class TorqueArm(TwinArm):
    """Follows its targets through the impedance law, at every step of the physics. Its torques leave gravity out."""

    def drive(self) -> None:
        self._controls[:] = self._law.torque(
            self._pose(), self._target, self._tool_jacobian(), self._joints, self._speeds, self._wrench
        )
        if self.fingers:
            self.fingers.drive()

    def _prepare(self, prefix: str, settings: TwinSettings) -> None:
        model, motors = self._model, self._motors
        if not len(self._speeds) == len(motors) >= 6:
            raise ConfigError("An arm with <motor>s needs six or more joints, and a motor for each. Or use <position>.")
        geared = (model.actuator_gear[motors, 0] * model.actuator_gainprm[motors, 0] != 1).any()
        if geared or model.actuator_biastype[motors].any():
            raise ConfigError("An arm's MJCF needs a plain <motor> of gear 1 for each joint, or a <position> for each.")
        if model.body_gravcomp[self.tool] != 1:
            raise ConfigError('On an arm with <motor>s, the site "tool" must be in a body with gravcomp="1".')
        self._joints = self._data.qpos[span(self._places)]

    def _start_at(self, start: Pose) -> None:
        self._joints[:] = self._home
        self._solve_joints(start, self._ranges)
        self._law = ImpedanceLaw(self._gains, self._joints, self._model.opt.timestep, _solve_by_cholesky)

    def _use_gains(self, gains: Gains) -> None:
        self._law.set_gains(gains)

    def _true_joints(self) -> Joints:
        return self._joints.copy(), self._speeds.copy(), self._controls.copy()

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


def _solve_by_cholesky(matrix: Array, vector: Array) -> Array:
    """A quarter of the time of `np.linalg.solve`, whose checks outweigh a 6 by 6 system."""
    solution = np.empty(len(vector))
    mujoco.mju_cholFactor(matrix, 0.0)
    mujoco.mju_cholSolve(solution, matrix, vector)
    return solution
