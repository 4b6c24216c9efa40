"""Fits the twin's arm to recorded episodes, by replaying their actions through the same controller."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import least_squares

from robot_rl.control.action import action_to_command
from robot_rl.core.episode import Episode
from robot_rl.core.pose import Array, Pose
from robot_rl.core.spec import STATE
from robot_rl.core.state import pose_in
from robot_rl.jobs.lockstep import LockstepArm, SimulatedClock
from robot_rl.settings.config import Config
from robot_rl.settings.twins import build_twin
from robot_rl.twin.settings import ARM_KEYS, TICK, Mismatch, TwinSettings, ticks

MIN_STEPS, _MAX_STEPS = 6, 25
_UNSCORED = 1  # step: what the arm was doing before it is unknown
_CONTACT_FORCE = 2.0  # N beyond what it felt at the start
_MAX_DELAY = 0.2  # s, as `robot.action_delay` allows
_FACTORS = ("stiffness", "damping", "joint_friction")
_LIMITS = np.array([*[np.log(4) - 1e-9] * len(_FACTORS), 0.3])  # of their logarithms, and kg of payload
_PROBE = 0.02  # friction that sticks makes a smaller step's slope meaningless
_MAX_EVALUATIONS = 12
# What counts as an error of 1: a step's motion (m, rad), the twist (m/s, rad/s) and the force (N).
_UNITS = np.repeat([2e-4, 1e-3, 3e-3, 2e-2, 0.5], 3)
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Stretch:
    """The start of an episode, up to its first contact: T actions, and the (T, arms, 15) outcomes."""

    starts: list[Pose]
    actions: NDArray[np.float32]
    outcomes: Array


@dataclass(frozen=True)
class Fit:
    """`delay` is the whole loop's, in seconds: nothing recorded tells a late sensor from a late motor."""

    mismatch: Mismatch
    delay: float


def free_stretch(episode: Episode) -> Stretch | None:
    """None if it is too short to tell anything."""
    info, state = episode.info, episode.observations[STATE].astype(np.float64)
    arms = [state[:, columns.pose.start :][:, :18] for _, columns in info.spec.layout]
    force = np.max([np.linalg.norm(arm[:, 12:15] - arm[0, 12:15], axis=1) for arm in arms], axis=0)
    on_time = np.abs(np.diff(episode.timestamps) / info.spec.period - 1) < 0.5
    # The step before a contact may have grazed something already.
    steps = min(int(np.argmin(np.append((force[1:] < _CONTACT_FORCE) & on_time, False))) - 1, _MAX_STEPS)
    if steps < MIN_STEPS:
        return None
    starts = [Pose.of(pose[:3], pose[3:]) for pose in np.reshape(info.start_pose, (-1, 7))]
    outcomes = [
        [_outcome(pose_in(arm[step]), pose_in(arm[step + 1]), arm[step + 1, 6:12], arm[step + 1, 12:]) for arm in arms]
        for step in range(steps)
    ]
    return Stretch(starts, episode.actions[:steps], np.array(outcomes))


class Replayer:
    """The task's twin with no contacts, since nobody recorded where the parts lay. `check` may raise, to stop it."""

    def __init__(self, config: Config, check: Callable[[], None]) -> None:
        self._config, self._check = config, check

    def errors(self, stretches: Sequence[Stretch], fit: Fit) -> Array:
        """(steps x arms, 15): what the twin does, less what was recorded."""
        self._check()
        tidy = TwinSettings().model_dump(exclude=set(ARM_KEYS)) | {"mismatch": fit.mismatch}
        robot = self._config.robot.model_copy(update=tidy | {"action_delay": fit.delay})
        config = self._config.model_copy(update={"robot": robot})
        twin, errors, layout = build_twin(config), [], config.spec.layout
        twin.ignore_contacts()
        for stretch in stretches:
            clock = SimulatedClock()
            for arm, start in zip(twin.arms, stretch.starts, strict=True):
                arm.place(start)
            arms = [LockstepArm(*each, clock) for each in zip(config.arms, twin.arms, strict=True)]

            def step(arms: Sequence[LockstepArm] = arms, clock: SimulatedClock = clock) -> None:
                for _ in range(ticks(config.spec.period)):
                    twin.tick()
                    clock.ticks += 1
                    for arm in arms:
                        arm.control()

            step()
            for index, (action, recorded) in enumerate(zip(stretch.actions, stretch.outcomes, strict=True)):
                before = [arm.state.pose for arm in twin.arms]
                for each, place, pose, start in zip(arms, layout, before, stretch.starts, strict=True):
                    each.request("command", action_to_command(action, *place, pose, start))
                step()
                states = zip(before, (arm.state for arm in twin.arms), strict=True)
                if index >= _UNSCORED:
                    errors.append([_outcome(pose, now.pose, now.twist, now.wrench) for pose, now in states] - recorded)
        return np.concatenate(errors)

    def gap(self, stretches: Sequence[Stretch], fit: Fit) -> dict[str, float]:
        """The root mean square of each kind of error, over single steps."""
        sizes = np.sqrt(np.square(self.errors(stretches, fit)).reshape(-1, 5, 3).sum(2).mean(0))
        names = ("step_mm", "step_mrad", "speed_mm_per_s", "turn_mrad_per_s", "force_n")
        return {name: round(float(size), 3) for name, size in zip(names, sizes * [*[1000] * 4, 1], strict=True)}

    def fit(self, stretches: Sequence[Stretch]) -> Fit:
        """The delay comes in whole ticks, and more damping can pass for some of it, so each gets a fit of its own."""
        nominal = np.zeros(len(_LIMITS))
        delays = range(1 + ticks(_MAX_DELAY))
        first = min(delays, key=lambda delay: np.square(self._residuals(nominal, stretches, delay)).sum())
        solved = {first: self._solve(stretches, first, nominal)}
        while True:
            best = min(solved, key=lambda delay: solved[delay][0])
            if not (untried := [delay for delay in (best - 1, best + 1) if delay in delays and delay not in solved]):
                return _as_fit(solved[best][1], best)
            solved[untried[0]] = self._solve(stretches, untried[0], solved[best][1])

    def _solve(self, stretches: Sequence[Stretch], delay: int, guess: Array) -> tuple[float, Array]:
        def residuals(values: Array) -> Array:
            return self._residuals(values, stretches, delay)

        def slopes(values: Array) -> Array:
            here, probes = residuals(values), np.diag(np.where(values > 0, -_PROBE, _PROBE))
            return np.stack([(residuals(values + probe) - here) / probe.sum() for probe in probes], axis=1)

        bounds = (-_LIMITS, _LIMITS)
        # The robust loss is for the light contacts that slip through.
        found = least_squares(residuals, guess, slopes, bounds, loss="soft_l1", ftol=1e-2, max_nfev=_MAX_EVALUATIONS)
        _log.info("With a delay of %.0f ms, the cost of the best fit is %.1f.", 1000 * TICK * delay, found.cost)
        return found.cost, found.x

    def _residuals(self, values: Array, stretches: Sequence[Stretch], delay: int) -> Array:
        return (self.errors(stretches, _as_fit(values, delay)) / _UNITS).ravel()


def _as_fit(values: Array, delay: int) -> Fit:
    factors = dict(zip(_FACTORS, np.exp(values[:-1]).tolist(), strict=True))
    return Fit(Mismatch.model_validate(factors | {"payload": float(values[-1])}), round(TICK * delay, 2))


def _outcome(before: Pose, after: Pose, twist: Array, wrench: Array) -> Array:
    """The step's motion, the twist and the force, all in tool axes."""
    return np.concatenate([before.to_own_axes(before.offset_to(after)), twist, wrench[:3]])
