"""An arm of the twin whose joints are servos. It runs the Cartesian layer that a real one does."""

from dataclasses import replace

import mujoco
import numpy as np

from robot_rl.control.cartesian import CartesianLayer, JointReading, require_reach
from robot_rl.control.kinematics import Chain
from robot_rl.control.workspace import Workspace
from robot_rl.core.errors import ConfigError
from robot_rl.core.pose import Array, Pose
from robot_rl.core.spec import Gains
from robot_rl.core.state import ArmState
from robot_rl.twin.arm import TwinArm
from robot_rl.twin.arm_model import feature
from robot_rl.twin.realism import Joints
from robot_rl.twin.settings import TICK, TwinSettings

_MAX_START_TURN = 0.02  # rad


class PositionArm(TwinArm):
    """It reports what its encoders say, which backlash and their steps set apart from `true_state`."""

    def _prepare(self, prefix: str, settings: TwinSettings) -> None:
        model, motors = self._model, self._motors
        self.chain = Chain(self.describe("base", "tool"), "base", "tool", f"robot.arm={settings.arm}")
        self._encoder_step = feature(model, f"{prefix}encoder_step", 0.0)
        self.has_sensor = bool(feature(model, f"{prefix}force_sensor", 1.0))
        damping = model.dof_damping[self._dofs] - model.actuator_biasprm[motors, 2]
        lag = TICK + float(np.max(damping / model.actuator_gainprm[motors, 0]))
        self._settings = settings.joints.model_copy(update={"lag": max(settings.joints.lag, lag)})
        self.driven_from_outside = False
        """Whether something else sets `goals`, as a stand-in for a servo bus or a joint controller does."""

    @property
    def goals(self) -> Array:
        """(n,): the servos' commands, in MuJoCo's own memory."""
        return self._controls

    def require_reach(self, workspace: Workspace) -> None:
        require_reach(self.chain, workspace, self.reading.positions)

    def begin_tick(self) -> None:
        super().begin_tick()
        if self.driven_from_outside:
            return
        if reason := self._layer.astray():
            self.fault = self.fault or reason
            self._layer.restart(self.reading.positions)
            self.hold()
        self._controls[:] = self._layer.step(self._target, TICK, self._wrench)

    def drive(self) -> None:
        if self.fingers:
            self.fingers.drive()

    def _start_at(self, start: Pose) -> None:
        joints = self.chain.solve(start, self._home, _MAX_START_TURN)
        if joints is None:
            place = start.position.tolist()
            raise ConfigError(f"The twin's arm cannot reach task.reset.position {place}. Give a task= that fits it.")
        model, data = self._model, self._data
        data.qpos[self._places] = self._controls[:] = joints
        mujoco.mj_forward(model, data)
        # As if the servos had held it there for a while.
        self._controls += (data.qfrc_bias - data.qfrc_gravcomp)[self._dofs] / model.actuator_gainprm[self._motors, 0]
        mujoco.mj_forward(model, data)
        self._layer = CartesianLayer(self.chain, self._settings, self._controls)

    def _use_gains(self, gains: Gains) -> None:
        self._layer.gains = gains

    def _report(self, truth: ArmState) -> ArmState:
        positions, speeds, torques = self._true_joints()
        self.reading = JointReading(positions, speeds, torques, truth.wrench if self.has_sensor else None)
        return replace(self._layer.observe(self.reading), opening=truth.opening)

    def _own_pose(self) -> Pose:
        return self.chain.locate(self._true_joints()[0])[0]

    def _true_joints(self) -> Joints:
        data, step = self._data, self._encoder_step
        positions = data.qpos[self._places]
        torques = (data.qfrc_actuator + data.qfrc_gravcomp)[self._dofs]
        return np.round(positions / step) * step if step else positions, data.qvel[self._dofs], torques
