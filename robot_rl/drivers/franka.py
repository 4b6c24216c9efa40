"""A Franka FR3 or Panda, and its hand, through franky. The 1 kHz loop runs in franky's own thread."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import franky
import numpy as np

from robot_rl.control.impedance import POSTURE_DAMPING, POSTURE_STIFFNESS
from robot_rl.core.errors import DeviceError
from robot_rl.core.pose import Pose
from robot_rl.core.spec import Gains
from robot_rl.drivers.base import ArmDriver, ArmReport, GripperDriver
from robot_rl.drivers.settings import FrankaSettings, GripperSettings

# rad, from franka_description. Near them franky pushes the joint back.
_JOINT_LIMITS = {
    "fr3": (
        [-2.7437, -1.7837, -2.9007, -3.0421, -2.8065, 0.5445, -3.0159],
        [2.7437, 1.7837, 2.9007, -0.1518, 2.8065, 4.5169, 3.0159],
    ),
    "panda": (
        [-2.8973, -1.7628, -2.8973, -3.0718, -2.8973, -0.0175, -2.8973],
        [2.8973, 1.7628, 2.8973, -0.0698, 2.8973, 3.7525, 2.8973],
    ),
}
_FAULTY_MODES = {
    "Reflex": "it is in a reflex",
    "UserStopped": "its stop button is pressed",
    "Guiding": "it is being guided by hand",
}
_ADVICE = {
    franky.NetworkException: "Check robot.host and the cable, and that FCI is active in Desk.",
    franky.RealtimeException: "Boot a PREEMPT_RT kernel. Against franky-sim, set robot.franka.realtime=false.",
    franky.IncompatibleVersionException: "Install the franky-control wheel that is built for this robot's system.",
}
_APPLY_SECONDS, _STOP_SECONDS = 0.1, 2.0
_HAND_SPARE_SECONDS = 2.0  # beyond the time for the whole stroke
_HAND_TOP_SPEED = 0.1  # m/s
_Scheduling = tuple[int, os.sched_param]


@contextmanager
def _as_device_error(what: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        # franky's exceptions share no base class but their module.
        if not (type(error).__module__.startswith("franky") or isinstance(error, RuntimeError)):
            raise
        cause = str(error).strip().splitlines()[0].rstrip(".")
        raise DeviceError(f"{what}: {cause}. {_ADVICE.get(type(error), '')}".strip()) from error


def _scheduling() -> _Scheduling:
    return os.sched_getscheduler(0), os.sched_getparam(0)


@contextmanager
def _scheduled(scheduling: _Scheduling) -> Iterator[None]:
    """For this thread, which then gets its own back. The threads that it starts meanwhile keep it."""
    own = _scheduling()
    os.sched_setscheduler(0, *scheduling)
    try:
        yield
    finally:
        os.sched_setscheduler(0, *own)


class Franka(ArmDriver):
    """It takes control only at the first target, so until then the arm can be guided by hand."""

    def __init__(self, host: str, settings: FrankaSettings) -> None:
        self._host, self._settings, self._what = host, settings, f"The Franka at {host}"
        self._names = [f"{settings.model}_joint{number}" for number in range(1, 8)]
        self._gains = Gains()
        self._tracker: Any = None
        self._posture: np.ndarray | None = None
        self._fault, self._state_time = "", -1
        self._robot: Any = None
        self._loop_scheduling = _scheduling()
        self._connect()

    def read(self) -> ArmReport | None:
        if self._robot is None:
            return None
        if self._tracker and not self._tracker.is_running:
            self._tracker, self._fault = None, "its control loop has ended"
            try:
                with _as_device_error(self._what):
                    self._robot.poll_motion()
            except DeviceError as error:
                self._fault = str(error)
        with self._connection():
            state = self._robot.state
            if state.time.to_msec() == self._state_time:
                return None
            self._state_time = state.time.to_msec()
            pose = Pose.of(state.O_T_EE.translation, state.O_T_EE.quaternion)
            twist = self._robot.model.zero_jacobian(franky.Frame.EndEffector, state) @ state.dq
        return ArmReport(
            pose=pose,
            twist=pose.to_own_axes(twist),
            wrench=-state.K_F_ext_hat_K,  # a Franka reports what it exerts
            joint_names=self._names,
            joint_positions=state.q,
            joint_speeds=state.dq,
            joint_torques=state.tau_J,
            fault=self._fault or _FAULTY_MODES.get(state.robot_mode.name, ""),
        )

    def set_target(self, target: Pose) -> None:
        if self._robot and not self._fault:
            with self._connection():
                self._tracker = self._tracker or self._track()
                self._tracker.set_target(franky.Affine(target.position, target.quaternion))

    def set_gains(self, gains: Gains) -> None:
        self._gains = gains
        # The clips are fixed for a tracker's life. A new one takes over from the old without a stop.
        if self._tracker and self._tracker.is_running:
            with self._connection():
                self._tracker = self._track()

    def recover(self) -> None:
        if self._robot is None:
            self._connect()
        with self._connection():
            if not (self._tracker or self._robot.recover_from_errors()):
                raise DeviceError(f"{self._what} still reports errors. See Desk.")
        self._fault = ""
        if not self._tracker:
            self._posture = None  # the elbow may have been moved meanwhile

    def close(self) -> None:
        with suppress(DeviceError), _as_device_error(self._what):
            if self._tracker and self._tracker.is_running:
                self._robot.move(franky.TorqueStopMotion(), asynchronous=True)
                self._robot.join_motion(_STOP_SECONDS)
        self._tracker = self._robot = None

    @contextmanager
    def _connection(self) -> Iterator[None]:
        """Forget a connection that has broken, so that `recover` makes a new one."""
        with _as_device_error(self._what):
            try:
                yield
            except (franky.NetworkException, RuntimeError) as error:
                # libfranka lets some socket errors out untranslated.
                if isinstance(error, franky.NetworkException) or "Net Exception" in str(error):
                    self._tracker = self._robot = None
                    raise franky.NetworkException("the connection is lost") from error
                raise

    def _connect(self) -> None:
        settings = self._settings
        realtime = franky.RealtimeConfig.Enforce if settings.realtime else franky.RealtimeConfig.Ignore
        tool = Pose.of(settings.tool_position, settings.tool_orientation).normalised()
        with _as_device_error(self._what):
            # libfranka makes its caller SCHED_FIFO 99. That is for the 1 kHz loop alone, and not for Python or DDS.
            with _scheduled(_scheduling()):
                robot = franky.Robot(self._host, realtime_config=realtime)
                self._loop_scheduling = _scheduling()
            if robot.state.robot_mode == franky.RobotMode.Reflex:  # as a killed client leaves it; it refuses the load
                robot.recover_from_errors()
            robot.set_collision_behavior(list(settings.collision_torques), list(settings.collision_wrench))
            inertia = np.diag(settings.payload_inertia) if settings.payload_mass else np.zeros((3, 3))
            robot.set_load(settings.payload_mass, settings.payload_centre, inertia.ravel().tolist())
            robot.set_ee(franky.Affine(tool.position, tool.quaternion).matrix.ravel("F").tolist())
            time.sleep(_APPLY_SECONDS)
            self._state_time = robot.state.time.to_msec()  # drops the states that still have the old tool frame
        self._robot = robot

    def _track(self) -> Any:
        gains, (lower, upper) = self._gains, _JOINT_LIMITS[self._settings.model]
        if self._posture is None:
            self._posture = np.array(self._robot.state.q)
        with _scheduled(self._loop_scheduling):
            return franky.CartesianImpedanceTracker(
                self._robot,
                translational_stiffness=gains.stiffness,
                rotational_stiffness=gains.rotation_stiffness,
                damping=np.repeat([gains.damping, gains.rotation_damping], 3),
                translational_error_clip=np.full(3, gains.clip),
                rotational_error_clip=np.full(3, gains.rotation_clip),
                posture_task=franky.PostureTask(self._posture, POSTURE_STIFFNESS, POSTURE_DAMPING),
                lower_joint_limits=np.array(lower),
                upper_joint_limits=np.array(upper),
            )


class FrankaHand(GripperDriver):
    """Closing is a grasp of whatever width is met."""

    def __init__(self, host: str, settings: GripperSettings) -> None:
        self._settings, self._what = settings, f"The Franka Hand at {host}"
        self._motion: Any = None
        self._due: float | None = None
        """When the motion counts as obstructed. None once it has been stopped for that."""
        with _as_device_error(self._what):
            self._hand = franky.Gripper(host)
            self._max_width = self._hand.max_width
        if self._max_width <= 0:
            raise DeviceError(f"{self._what} is not homed. Home it in Desk.")

    def read(self) -> float:
        with _as_device_error(self._what):
            if self._motion and self._motion.wait(0):
                motion, self._motion = self._motion, None
                if self._due:
                    motion.get()  # raises what went wrong
            elif self._motion and self._due and time.monotonic() > self._due:
                self._due = None
                self._hand.stop()  # else it tries for about 100 s, and takes no other command
                raise DeviceError(f"{self._what} is obstructed, and was stopped. Free its fingers.")
            return self._hand.width / self._max_width

    def move(self, opening: float) -> bool:
        if self._motion:
            return False
        speed, width = self._settings.speed, self._max_width
        self._due = time.monotonic() + width / min(speed, _HAND_TOP_SPEED) + _HAND_SPARE_SECONDS
        with _as_device_error(self._what):
            if opening:
                self._motion = self._hand.move_async(width, speed)
            else:
                self._motion = self._hand.grasp_async(0.0, speed, self._settings.force, width, width)
        return True
