"""Makes an arm that takes joint positions follow poses, and give way to forces, as an impedance controller would."""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from robot_rl.control.joint_settings import JointSettings
from robot_rl.control.kinematics import Chain
from robot_rl.control.workspace import Workspace
from robot_rl.core.errors import ConfigError
from robot_rl.core.pose import Array, Pose, limit_norm, norm
from robot_rl.core.spec import Gains
from robot_rl.core.state import ArmState

_SENSOR_NOISE = (0.5, 0.05)  # N, Nm: less is not given way to
_LOAD_FRICTION = 0.1  # of a joint's largest torque: its gears may take this much, so less says nothing of a contact
_LEVER = 0.2  # m, at which a torque counts as much as a force
_FIRM_CONTACT, _CONTACT_MEMORY = 4.0, 0.12  # N at which the damping is that of contact; s in which that fades
_FREE_DAMPING = 0.25  # of that in contact, at least: a stiff arm strikes hard before it can give way
_MAX_PERIOD = 0.04  # s: a late step must not save up speed for a jump
_MAX_SHARE = 0.5  # of the spring's stretch in one step; more would overshoot, with little damping
_SAG_LAGS = 4.0  # times `lag`, over which the sag is averaged
_POSTURE_RATE = 0.5  # 1/s, at which spare joints return to where they began
_ASTRAY = 3.0  # times `max_lead`
_REACH_TURN = 0.02  # rad


@dataclass(frozen=True, eq=False)
class JointReading:
    """Each is (n,) in the chain's order: rad, rad/s, and the motors' torques in Nm with gravity's part."""

    positions: Array
    speeds: Array
    torques: Array | None = None
    wrench: Array | None = None
    """(6,) from a force sensor: the environment's on the tool point, in tool axes."""


class CartesianLayer:
    """An admittance law. The tool moves at (spring + wrench) / damping, and so rests where a spring would.

    Call `observe` with each reading, then `step` for the joints' next command.
    """

    def __init__(self, chain: Chain, settings: JointSettings, joints: Array) -> None:
        """`joints` is the command that the arm has now."""
        self._chain, self._settings, self.gains = chain, settings, Gains()
        self._max_speed = np.minimum(chain.max_speed, settings.max_speed)
        self._friction = _LOAD_FRICTION * np.nan_to_num(chain.max_effort, posinf=0.0)
        self._posture = joints.copy()
        self.restart(joints)

    def restart(self, joints: Array) -> None:
        """Go on from this command, at rest."""
        self.command, self._under_way, self._contact = joints.copy(), np.zeros(len(joints)), 0.0
        self._sag: Array | None = None

    def observe(self, reading: JointReading) -> ArmState:
        self._joints = reading.positions
        self._pose, self._jacobian = pose, jacobian = self._chain.locate(reading.positions)
        self._has_sensor = reading.wrench is not None
        if reading.wrench is not None:
            wrench, halves = reading.wrench, reading.wrench.reshape(2, 3)
            noise = [limit_norm(half, size) for half, size in zip(halves, _SENSOR_NOISE, strict=True)]
            self._felt = pose.to_parent_axes(wrench - np.concatenate(noise))
        else:
            self._felt = np.zeros(6) if reading.torques is None else self._from_load(reading.torques)
            wrench = pose.to_own_axes(self._felt)
        return ArmState(pose, pose.to_own_axes(jacobian @ reading.speeds), wrench)

    def astray(self) -> str:
        """Names a joint that is far from its command, which it would jump to if its controller were let go."""
        gaps = np.abs(self.command - self._joints)
        if gaps.max() <= _ASTRAY * self._settings.max_lead:
            return ""
        name = self._chain.names[gaps.argmax()]
        return f"the joint {name} is {gaps.max():.2f} rad from its command; something else has moved it"

    def step(self, target: Pose, seconds: float, push: Array | None = None) -> Array:
        """The command `seconds` after the last. `push` (6,) is a wrench in base axes, on top of the spring's."""
        gains, seconds = self.gains, min(seconds, _MAX_PERIOD)
        stretch = self._pose.offset_to(target) - self._jacobian @ (self._resting_place(seconds) - self._joints)
        clips = np.repeat([gains.clip, gains.rotation_clip], 3)
        stiffness = np.repeat([gains.stiffness, gains.rotation_stiffness], 3)
        pull = stiffness * stretch.clip(-clips, clips) + (0 if push is None else push)
        wrench = pull + self._felt
        if not self._has_sensor:  # the load may hold the tool back, but a wrong payload must not drive it
            wrench = wrench.clip(np.minimum(pull, 0), np.maximum(pull, 0))
        damping = np.maximum(self._damping(seconds), stiffness * seconds / _MAX_SHARE)
        homewards = _POSTURE_RATE * seconds * (self._posture - self.command)
        change = self._chain.step(self.command, self._jacobian, wrench / damping * seconds, homewards)
        change *= self._allowed_share(change, seconds)
        self._under_way += change
        self.command = self.command + change
        return self.command

    def _resting_place(self, seconds: float) -> Array:
        """Where the joints will settle under the present command. The spring starts there.

        A joint that sags would else sink with each new target. The sag is averaged, since answering each swing of a
        soft arm would keep it swinging.
        """
        lag = self._settings.lag
        self._under_way *= math.exp(-seconds / lag)
        sag = self._joints - (self.command - self._under_way)
        kept = math.exp(-seconds / (_SAG_LAGS * lag))
        self._sag = sag if self._sag is None else kept * self._sag + (1 - kept) * sag
        return self.command + self._sag

    def _damping(self, seconds: float) -> Array:
        """A stiff arm that answered a contact as briskly as it moves in free air would bounce off it."""
        gains, felt = self.gains, max(norm(self._felt[:3]), norm(self._felt[3:]) / _LEVER)
        self._contact = max(min(felt / _FIRM_CONTACT, 1.0), self._contact * math.exp(-seconds / _CONTACT_MEMORY))
        asked = np.repeat([gains.damping, gains.rotation_damping], 3)
        firm = self._settings.contact_damping * np.repeat([1, _LEVER**2], 3)
        return np.maximum(asked, firm * (_FREE_DAMPING + self._contact * (1 - _FREE_DAMPING)))

    def _allowed_share(self, change: Array, seconds: float) -> float:
        """All joints slow down together, so that the tool keeps its direction."""
        lead = np.sign(change) * (self.command - self._joints)
        room = np.minimum(self._max_speed * seconds, np.maximum(self._settings.max_lead - lead, 0))
        return float(np.min(room / np.maximum(np.abs(change), 1e-12), initial=1.0, where=np.abs(change) > 1e-12))

    def _from_load(self, torques: Array) -> Array:
        """The force that best explains the torques that neither gravity nor friction does. Its torque is left at 0."""
        excess = self._chain.gravity(self._joints) - torques
        excess -= excess.clip(-self._friction, self._friction)
        levers = self._jacobian[:3]
        return np.append(np.linalg.solve(levers @ levers.T + 1e-4 * np.eye(3), levers @ excess), np.zeros(3))


def require_reach(chain: Chain, workspace: Workspace, near: Array) -> None:
    """Raises `ConfigError` unless the tool can be at the middle and at each corner, turned as the workspace allows."""
    corners = itertools.product(*zip(workspace.low, workspace.high, strict=True))
    max_turn = math.hypot(*workspace.max_rotation) + _REACH_TURN
    for point in (np.add(workspace.low, workspace.high) / 2, *corners):
        pose = Pose.of(point, workspace.centre)
        if (found := chain.solve(pose, near, max_turn)) is None:
            turned = "" if chain.solve(pose, near, math.pi) is None else ", with the tool at its orientation"
            place = [round(float(value), 3) for value in point]
            raise ConfigError(
                f"task.workspace is out of the arm's reach at {place}{turned}. Move it, or make it smaller."
            )
        near = found
