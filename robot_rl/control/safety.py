"""The limits that every target and wrench passes: workspace, speed and force."""

import math

import numpy as np
from pydantic import Field, model_validator

from robot_rl.control.workspace import Workspace
from robot_rl.core.pose import Array, Pose, limit_norm, norm
from robot_rl.core.settings import Settings
from robot_rl.core.spec import Gains
from robot_rl.core.state import ArmState
from robot_rl.core.units import Factor, MetresPerSecond, NewtonMetres, Newtons, RadiansPerSecond, Seconds

MAX_COMMAND_EXCESS = 0.25  # m outside the workspace: further than this is a mistake, not an overshoot
_APPROACH_SPEED = 0.05  # m/s, for an arm that starts outside the workspace
_OUTSIDE = 0.005  # m: a hold at the edge may lie outside by less
_INERTIA = np.repeat([12.0, 0.5], 3)  # kg, kg m^2: about the most that an FR3 has at its tool
_BRAKING, _FRICTION = 250.0, 5.0  # N for each m/s that the tool is from its limit; N that its joints take
_LOOK_AHEAD = 0.06  # s in which a wrench may use up the room that is left: three ticks


class SafetySettings(Settings):
    """The controller's limits, in SI units."""

    max_speed: MetresPerSecond = Field(0.25, gt=0, le=1.0)
    """Of the tool."""
    max_rotation_speed: RadiansPerSecond = Field(1.5, gt=0, le=2.5)
    """Of the tool."""
    speed_scale: Factor = Field(1.0, ge=0.05, le=1)
    """The share of its usual speed at which the arm moves."""
    max_force: Newtons = Field(35.0, gt=0, le=150)
    """The hardest steady push."""
    max_torque: NewtonMetres = Field(8.0, gt=0, le=30)
    """The hardest steady twist."""
    stop_force: Newtons = Field(100.0, gt=0, le=300)
    """Latches a stop."""
    command_timeout: Seconds = Field(0.2, ge=0.05, le=2)
    """Silence of commands that holds the arm."""
    state_timeout: Seconds = Field(0.2, ge=0.05, le=2)
    """Silence of the arm's state that stops it."""

    @model_validator(mode="after")
    def _check(self) -> "SafetySettings":
        if self.stop_force <= self.max_force:
            raise ValueError("stop_force must be above max_force")
        return self

    def slowed(self, scale: float) -> "SafetySettings":
        """These limits, with top speeds of no more than `scale` of theirs. Motion below those stays as it is."""
        share = min(1.0, scale / self.speed_scale)
        speeds = {"max_speed": share * self.max_speed, "max_rotation_speed": share * self.max_rotation_speed}
        return self.model_copy(update=speeds)


class SafetyFilter:
    """Moves a target towards a goal without leaving the limits."""

    def __init__(self, workspace: Workspace, limits: SafetySettings, gains: Gains, period: float) -> None:
        """Goals come every `period` seconds."""
        self._period = period
        self._workspace = workspace
        self._limits = limits
        self._gains = gains
        # A spring stretched no further than this cannot push harder than the limits.
        self._max_lead = (limits.max_force / gains.stiffness, limits.max_torque / gains.rotation_stiffness)

    def step(self, target: Pose, goal: Pose, arm: ArmState, seconds: float) -> Pose:
        """The target `seconds` later.

        It moves in a straight line to a point inside a box, so once inside it never leaves.
        """
        space, limits = self._workspace, self._limits
        measured, current = space.coordinates(arm.pose), space.coordinates(target)
        lead = _limit_pair(space.clamp(space.coordinates(goal)) - measured, *self._max_lead)
        lead[:3] = self._yield_to_force(self._brake(lead[:3], arm), arm)
        offset = space.clamp(measured + lead) - current
        speed, rotation_speed = limits.speed_scale * limits.max_speed, limits.speed_scale * limits.max_rotation_speed
        if space.depth(current[:3]) < -_OUTSIDE:
            speed = min(speed, _APPROACH_SPEED)
        step = _limit_pair(offset, speed * seconds, rotation_speed * seconds)
        if limits.speed_scale < 1:
            step = self._slow(step, space.coordinates(goal) - measured, measured - current, seconds)
        step[:3] = space.free_step(current[:3], step[:3])
        return space.pose(current + step)

    def wrench(self, wanted: Array, target: Pose, arm: ArmState) -> Array:
        """What the limits leave of a (6,) wrench in tool axes, which is exerted on top of the spring to `target`.

        It is only ever weakened: the limits add no push of their own.
        """
        limits, gains, pose = self._limits, self._gains, arm.pose
        if norm(arm.wrench[:3]) > limits.max_force or norm(arm.wrench[3:]) > limits.max_torque:
            return np.zeros(6)
        push = self._fade_at_walls(pose.to_parent_axes(_limit_pair(wanted, limits.max_force, limits.max_torque)), arm)
        stretch, motion = pose.offset_to(target), pose.to_parent_axes(arm.twist)
        for half, most, top_speed, stiffness, damping, clip in (
            (slice(0, 3), limits.max_force, limits.max_speed, gains.stiffness, gains.damping, gains.clip),
            (
                slice(3, 6), limits.max_torque, limits.max_rotation_speed,
                gains.rotation_stiffness, gains.rotation_damping, gains.rotation_clip,
            ),
        ):  # fmt: skip
            top_speed *= limits.speed_scale
            # The damper alone holds a pull of damping * speed at that speed, between ticks too and whatever the mass.
            spring = stiffness * stretch[half].clip(-clip, clip)
            push[half] *= _share_within(spring, push[half], min(most, damping * top_speed))
            if norm(motion[half]) > top_speed and push[half] @ motion[half] > 0:
                push[half] = 0
        return pose.to_own_axes(push)

    def _slow(self, step: Array, asked: Array, to_tool: Array, seconds: float) -> Array:
        """Shorten a (6,) step to `speed_scale` of the speed that a goal, `asked` away from the tool, usually gives.

        An action's speed is far below `max_speed`, so scaling that would slow nothing. And a scaled action
        would not overcome the joints' friction, as a slow target does in the end.
        """
        limits, gains, step = self._limits, self._gains, step.copy()
        for half, top_speed, lag, clip in (
            (slice(0, 3), limits.max_speed, gains.damping / gains.stiffness, gains.clip),
            (
                slice(3, 6), limits.max_rotation_speed,
                gains.rotation_damping / gains.rotation_stiffness, gains.rotation_clip,
            ),
        ):  # fmt: skip
            distance, length = norm(asked[half]), norm(step[half])
            if not length:
                continue
            # The goal stands for a period, the target takes time to get there, and the tool lags the target.
            usual = min(distance / (self._period + lag + distance / (2 * top_speed)), clip / lag)
            slackening = float(to_tool[half] @ step[half]) / length  # that far, the step only relaxes the spring
            step[half] = limit_norm(step[half], max(limits.speed_scale * usual * seconds, slackening))
        return step

    def _brake(self, lead: Array, arm: ArmState) -> Array:
        """Near the speed limit, shorten the (3,) lead along the measured motion. Above it, reverse it."""
        limits, gains, speed = self._limits, self._gains, norm(arm.twist[:3])
        top_speed = limits.speed_scale * limits.max_speed
        if speed < top_speed / 2:  # the direction may be noise
            return lead
        along = arm.pose.rotation @ arm.twist[:3] / speed
        pull = _FRICTION + gains.damping * top_speed + _BRAKING * (top_speed - speed)
        excess = float(lead @ along) - max(pull / gains.stiffness, -self._max_lead[0])
        return limit_norm(lead - excess * along, self._max_lead[0]) if excess > 0 else lead

    def _fade_at_walls(self, push: Array, arm: ArmState) -> Array:
        """Weaken a base-axes push so that the place to which the tool would coast stays in the workspace."""
        space, gains = self._workspace, self._gains
        damping = np.repeat([gains.damping, gains.rotation_damping], 3)
        # The workspace's box is along the base's axes, and its turns are about those of its centre.
        centre = Pose(np.zeros(3), space.centre).rotation
        push, motion = (np.append(pair[:3], pair[3:] @ centre) for pair in (push, arm.pose.to_parent_axes(arm.twist)))
        here = space.coordinates(arm.pose)
        rest = here + motion * _INERTIA / damping
        if space.intrusion(here[:3]) or any(box.blocks(here[:3], rest[:3] - here[:3]) for box in space.keep_out):
            return np.zeros(6)
        step = push * _LOOK_AHEAD / damping
        step = (space.clamp(rest + step) - rest).clip(np.minimum(step, 0), np.maximum(step, 0))
        step[:3] = max((space.free_step(rest[:3], share * step[:3]) for share in (1, 0.5, 0.25, 0.1)), key=norm)
        push = step * damping / _LOOK_AHEAD
        return np.append(push[:3], centre @ push[3:])

    def _yield_to_force(self, lead: Array, arm: ArmState) -> Array:
        """Above the force limit, stop pushing into the contact and back off by the excess."""
        size = norm(arm.wrench[:3])
        if size <= self._limits.max_force:
            return lead
        away = arm.pose.rotation @ arm.wrench[:3] / size
        back_off = min((size - self._limits.max_force) / self._gains.stiffness, self._max_lead[0])
        return lead + away * max(0.0, back_off - float(lead @ away))


def _share_within(given: Array, added: Array, limit: float) -> float:
    """The largest share of `added` that keeps the sum within `limit`, or no longer than `given` is already."""
    size, along = float(added @ added), float(given @ added)
    room = max(0.0, limit**2 - float(given @ given))
    return min(1.0, (math.sqrt(along**2 + size * room) - along) / size) if size else 0.0


def _limit_pair(pair: Array, linear: float, angular: float) -> Array:
    x, y, z, *turn = pair.tolist()
    length, angle = math.hypot(x, y, z), math.hypot(*turn)
    shift = 1.0 if length <= linear else linear / length
    spin = 1.0 if angle <= angular else angular / angle
    return pair * (shift, shift, shift, spin, spin, spin)
