"""What a real cell has and a tidy twin lacks: late and noisy sensors, pushes, and other friction and mass.

Sizes are for strength 1. Each effect has its own stream of the start's seed, so that no switch moves another.
"""

from collections import deque
from collections.abc import Sequence

import mujoco
import numpy as np

from robot_rl.core.errors import ConfigError
from robot_rl.core.pose import Array, norm
from robot_rl.core.state import ArmState, Image
from robot_rl.twin.settings import TICK, TwinSettings, ticks

# Standard deviations on each axis, of every report: m, rad; m/s, rad/s; N, Nm.
_STATE_NOISE = np.repeat([[1e-4, 5e-4], [2e-3, 1e-2], [0.3, 0.02]], 3, axis=1)
_WRENCH_BIAS = np.repeat([0.5, 0.03], 3)  # N, Nm: what a sensor has drifted since it was tared
_PIXEL_NOISE = 2.0  # of 255
_DROPPED_SHARE = 0.05

_PUSH_INTERVAL = 3.0  # s of calm, on average
_PUSH_SECONDS = (0.1, 0.4)
_PUSH_FORCE = (1.0, 4.0)  # N: a cable that tugs, or a sleeve that brushes the tool
_FRICTION_FACTOR, _MASS_FACTOR, _GAIN_FACTOR = 1.3, 1.2, 1.25  # up or down, at most
_LATENCY = 0.08  # s, at most

_SENSORS, _PIXELS, _DROPS, _PUSHES, _FRICTION, _MASS = range(20, 26)
_RESPONSE = 28

Joints = tuple[Array, Array, Array]


def draw_response(settings: TwinSettings, seed: int, arm: int) -> tuple[float, float, float]:
    """One start's factors on an arm's stiffness and damping, and its action delay in seconds."""
    rng, mismatch = np.random.default_rng([seed, _RESPONSE, arm]), settings.mismatch
    stiffness, damping = _GAIN_FACTOR ** (settings.response * rng.uniform(-1, 1, 2))
    delay = settings.action_delay + TICK * int(rng.integers(1 + ticks(settings.latency * _LATENCY)))
    return mismatch.stiffness * stiffness, mismatch.damping * damping, delay


class Sensors:
    """Makes one arm's reports late and noisy."""

    def __init__(self, settings: TwinSettings) -> None:
        self._strength = settings.noise
        self._delayed: deque[tuple[ArmState, Joints]] = deque(maxlen=1 + ticks(settings.sensor_delay))
        self.begin(0, 0)

    def begin(self, seed: int, arm: int) -> None:
        self._rng = np.random.default_rng([seed, _SENSORS, arm])
        self._bias = self._rng.normal(0, self._strength * _WRENCH_BIAS)

    def report(self, state: ArmState, joints: Joints) -> tuple[ArmState, Joints]:
        """Take this tick's true values, and return those that arrive now."""
        if self._strength:
            pose, twist, wrench = self._strength * _STATE_NOISE * self._rng.standard_normal((3, 6))
            wrench += self._bias
            state = ArmState(state.pose.moved(pose), state.twist + twist, state.wrench + wrench, state.opening)
        self._delayed.append((state, joints))
        return self._delayed[0]


class Feed:
    """Adds noise to the frames of one start, and drops some."""

    def __init__(self, settings: TwinSettings, seed: int) -> None:
        self._noise, self._share = settings.noise * _PIXEL_NOISE, settings.dropped_frames * _DROPPED_SHARE
        self._pixels, self._drops = (np.random.default_rng([seed, stream]) for stream in (_PIXELS, _DROPS))
        self._last: dict[str, Image] = {}

    def deliver(self, view: str, frame: Image) -> Image:
        """In place of a dropped frame comes the view's last one."""
        if self._noise:
            noise = self._noise * self._pixels.standard_normal(frame.shape, np.float32)
            frame = np.rint(frame + noise).clip(0, 255).astype(np.uint8)
        if self._share:
            if self._drops.random() >= self._share or view not in self._last:
                self._last[view] = frame
            return self._last[view].copy()
        return frame


class Conditions:
    """Draws each start's friction and masses, and pushes the tools now and then."""

    def __init__(
        self, model: mujoco.MjModel, data: mujoco.MjData, tools: Sequence[int], settings: TwinSettings
    ) -> None:
        """`tools` are body ids."""
        self._model, self._data, self._tools, self._settings = model, data, list(tools), settings
        self._masses, self._inertias = model.body_mass.copy(), model.body_inertia.copy()
        self._weights, self._scratch = np.zeros((len(tools), 3)), mujoco.MjData(model)
        mismatch = settings.mismatch
        model.geom_friction[:] *= mismatch.contact_friction
        model.pair_friction[:] *= mismatch.contact_friction
        model.dof_frictionloss[:] *= mismatch.joint_friction
        self._loads = np.ones(model.nbody)  # factors on the masses
        self._loads[self._tools] += mismatch.payload / self._masses[self._tools]
        if self._loads.min() <= 0:
            raise ConfigError(f"robot.mismatch.payload={mismatch.payload:g} would leave the tool without any mass.")
        if mismatch.payload:
            self._set_masses(self._loads)
        self._contacts, self._pairs = model.geom_friction.copy(), model.pair_friction.copy()
        self._joints = model.dof_frictionloss.copy()

    def begin(self, seed: int) -> None:
        if self._settings.friction:
            self._draw_friction(np.random.default_rng([seed, _FRICTION]))
        if self._settings.mass:
            self._draw_masses(np.random.default_rng([seed, _MASS]))
        self._data.xfrc_applied[self._tools, :3] = self._weights
        self._rng = np.random.default_rng([seed, _PUSHES])
        self._push_ticks = [0] * len(self._tools)

    def push(self) -> None:
        """Call it before each tick. The wrench shows a push, as it would a contact."""
        rng, forces = self._rng, self._data.xfrc_applied
        for arm, tool in enumerate(self._tools):
            if self._push_ticks[arm]:
                self._push_ticks[arm] -= 1
                if not self._push_ticks[arm]:
                    forces[tool, :3] = self._weights[arm]
            elif rng.random() < TICK / _PUSH_INTERVAL:
                direction, size = rng.standard_normal(3), self._settings.disturbance * rng.uniform(*_PUSH_FORCE)
                forces[tool, :3] += size * direction / norm(direction)
                self._push_ticks[arm] = ticks(rng.uniform(*_PUSH_SECONDS))

    def _draw_friction(self, rng: np.random.Generator) -> None:
        model = self._model
        factors = _FRICTION_FACTOR ** (self._settings.friction * rng.uniform(-1, 1, 1 + model.nv))
        # One factor for all surfaces: a contact takes the larger friction of its two, which would hide a lower one.
        model.geom_friction[:], model.pair_friction[:] = factors[0] * self._contacts, factors[0] * self._pairs
        model.dof_frictionloss[:] = factors[1:] * self._joints

    def _draw_masses(self, rng: np.random.Generator) -> None:
        model, tools, roots = self._model, self._tools, self._model.body_rootid
        drawn = _MASS_FACTOR ** (self._settings.mass * rng.uniform(-1, 1, model.nbody))
        factors = np.where(np.isin(roots, roots[tools]), 1.0, drawn[roots])  # the parts of one thing change alike
        factors[tools] = drawn[tools]
        self._set_masses(self._loads * factors)

    def _set_masses(self, factors: Array) -> None:
        model, tools = self._model, self._tools
        model.body_mass[:], model.body_inertia[:] = factors * self._masses, factors[:, None] * self._inertias
        # MuJoCo compensates a tool's whole weight. A real arm carries only what it was told of.
        self._weights = np.outer((model.body_mass - self._masses)[tools], model.opt.gravity)
        extent, centre = model.stat.extent, model.stat.center.copy()
        mujoco.mj_setConst(model, self._scratch)
        model.stat.extent, model.stat.center[:] = extent, centre  # which that overwrites, and the cameras clip by
