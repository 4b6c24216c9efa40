"""A simulated operator that drives as people do with a SpaceMouse: gently, on few axes, with pauses and slips.

Its driving follows people's demos. No recorded takeovers were found, so those figures are estimates.
"""

import numpy as np

from robot_rl.core.pose import Array, limit_norm, norm
from robot_rl.core.scene import Scene, Truth
from robot_rl.twin.operator import FRICTION, RESPONSE, Hand, Input, SimulatedOperator

# Times are in decisions, of 0.1 s each. Pushes are shares of full deflection.
_BEND = 0.22  # joint friction turns this share of a push down towards the base, and of one outwards up
_PACE = (0.17, 0.27)  # the most that it pushes beyond the friction, drawn for each episode
_TAKEOVER_PACE = (0.3, 0.45)  # it has time to make up
_GAIN = 0.3  # share of the remaining distance to cover in one decision
_EASING = 0.3  # share of the way from the present push to the wanted one, in one decision
_COASTING = 0.5  # decisions for which the present push is expected to go on
_TAKE_UP, _DROP = 0.8, 0.4  # of the largest error: from where an axis is attended to, and below which no longer
_FINE = 0.5  # of a full action: once no error is larger, every axis is attended to
_NOTICED = np.array([5e-4, 5e-4, 5e-4, 0.07, 0.07, 0.04])  # m, rad: a smaller error is left alone
_LEAN, _MAX_LEAN = 0.03, 0.2  # added in each decision in which a push moves nothing
_WOBBLE, _WOBBLE_MEMORY = 0.04, 0.97  # of the push, which leaks into every axis
_DEAD_ZONE = 0.05
_TOUCH = np.array([0, 0, 0.01, 0, 0, 0])  # a stick at rest would hand the arm back to the policy

_FIRST_MOVE = (4, 11)  # after the 0.3 s that it takes to see
_PAUSE_MEDIAN, _PAUSE_SPREAD, _MAX_PAUSE = 4.5, 0.8, 37  # log-normal
_PAUSE_CHANCE = 0.05  # in each decision
_BETWEEN_PAUSES = 10
_BEFORE_GRIP, _AFTER_GRIP = (5, 11), (9, 15)
_SLIP_CHANCE, _SLIP_LENGTH = 0.006, (3, 8)

_MIN_PROGRESS = 0.002  # m
_PATIENCE_MEDIAN, _PATIENCE_SPREAD, _PATIENCE_RANGE = 22.0, 0.45, (10, 60)  # log-normal, without progress
_MAX_SETBACK = (0.012, 0.035)  # m lost since the best point
_REACTION = (2, 9)  # from the decision to take over until the hand is on the stick
_LEAD = (0.01, 0.03)  # m beyond the policy's best point, at which the task is back on track
_DISTRUST = 3.0  # the factor by which that grows with each takeover of an episode
_MIN_TAKEOVER = 10


class RealisticOperator(SimulatedOperator):
    """Takes over late and unevenly, and holds on until the task is further along than the policy ever had it."""

    def _begin(self, seed: int) -> None:
        super()._begin(seed)
        self._supervision = Supervision(self._rng)

    def _new_hand(self, arm: int) -> Hand:
        return _GentleHand(self._scene, arm, self._scale, self._rng, self._demonstrate)

    def _in_control(self, truth: Truth) -> bool:
        return self._demonstrate or self._supervision.in_control(self._scene.distance(truth))


OPERATORS = {"brisk": SimulatedOperator, "realistic": RealisticOperator}
"""By `task.operator`."""


class Supervision:
    """Decides when to take over and when to let go, during one episode."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng, self._takeovers = rng, 0
        self._watch()

    def _watch(self) -> None:
        rng = self._rng
        self._best, self._waited = np.inf, 0
        self._held: int | None = None  # decisions in control; negative while reaching for the stick
        self._patience = np.clip(_PATIENCE_MEDIAN * rng.lognormal(0, _PATIENCE_SPREAD), *_PATIENCE_RANGE)
        self._max_setback, self._lead = rng.uniform(*_MAX_SETBACK), rng.uniform(*_LEAD) * _DISTRUST**self._takeovers

    def in_control(self, distance: float) -> bool:
        """Call it at each decision, with the scene's distance left in m."""
        if self._held is None:
            self._waited += 1
            if distance < self._best - _MIN_PROGRESS:
                self._best, self._waited = distance, 0
            if self._waited >= self._patience or distance > self._best + self._max_setback:
                self._held = -int(self._rng.integers(*_REACTION))
            return False
        self._held += 1
        if self._held > _MIN_TAKEOVER and distance < self._best - self._lead:
            self._takeovers += 1
            self._watch()
            return False
        return self._held > 0


class _GentleHand(Hand):
    """Eases the stick towards the largest errors. In a takeover it pauses only to grip, and never quite lets go."""

    def __init__(self, scene: Scene, arm: int, scale: Array, rng: np.random.Generator, demonstrate: bool) -> None:
        super().__init__(scene, arm, scale, rng)
        self._demonstrate, self._pace = demonstrate, rng.uniform(*(_PACE if demonstrate else _TAKEOVER_PACE))
        self._wobble, self._lean = rng.normal(0, _WOBBLE, 6), np.zeros(6)
        self._bend = np.eye(6)
        self._bend[:2, 2] = self._bend[2, :2] = _BEND * self._outward
        self._let_go(int(rng.integers(*_FIRST_MOVE)) if demonstrate else 0)
        self._about_to_grip = False

    def decide(self, truth: Truth, in_control: bool) -> Input:
        if not in_control:
            self._let_go(0)
            self._about_to_grip = False
        return super().decide(truth, in_control)

    def _let_go(self, pause: int) -> None:
        self._stick, self._attended = np.zeros(6), np.zeros(6, bool)
        self._pause_left, self._since_pause = pause, 0
        self._slip, self._slip_left = np.zeros(6), 0

    def _act(self, truth: Truth) -> Input:
        done = self._work(truth)
        return done if self._demonstrate or done.axes.any() else Input(_TOUCH, done.grip)

    def _work(self, truth: Truth) -> Input:
        if self._pause_left:
            self._pause_left -= 1
            return Input()
        move = self._next_move(truth)
        if self._stroke:
            return Input(self._as_reported(self._stroke.popleft()))
        if move.grip:
            return self._grip(move.grip)
        self._about_to_grip = False
        if self._demonstrate and self._wants_pause():
            self._let_go(min(round(_PAUSE_MEDIAN * self._rng.lognormal(0, _PAUSE_SPREAD)), _MAX_PAUSE))
            return Input()
        wanted = self._slipped(self._wanted(move.way, truth))
        self._stick += _EASING * (wanted - self._stick)
        return Input(self._as_reported(self._stick))

    def _grip(self, grip: str) -> Input:
        """Stop and look, press if it still seems right, and watch the fingers."""
        presses, self._about_to_grip = self._about_to_grip, not self._about_to_grip
        self._let_go(int(self._rng.integers(*(_AFTER_GRIP if presses else _BEFORE_GRIP))))
        return Input(grip=grip if presses else "")

    def _wants_pause(self) -> bool:
        self._since_pause += 1
        return self._since_pause > _BETWEEN_PAUSES and self._rng.random() < _PAUSE_CHANCE

    def _wanted(self, offset: Array, truth: Truth) -> Array:
        offset = offset - _COASTING * self._expected_motion(self._stick[None])[0]
        errors = np.abs(offset) / self._scale
        worth_it = errors > np.where(self._attended, _DROP, _TAKE_UP) * (errors.max() - _FINE)
        self._attended = worth_it & (np.abs(offset) > _NOTICED)
        offset = np.where(self._attended, offset, 0.0)
        moved = self._before.offset_to(truth.tools[self._arm]) if self._before else np.zeros(6)
        stuck = self._attended & (self._pushes[0] * offset > 0) & (moved * np.sign(offset) < FRICTION / 5)
        self._lean = np.where(stuck, np.minimum(self._lean + _LEAN, _MAX_LEAN), 0.9 * self._lean)
        push = _GAIN * offset / RESPONSE / self._scale
        push = limit_norm(push, self._pace) + np.sign(offset) * (FRICTION / self._scale + self._lean)
        return np.linalg.solve(self._bend, push)

    def _expected_motion(self, pushes: Array) -> Array:
        offsets = pushes * self._scale @ self._bend
        return RESPONSE * (offsets - offsets.clip(-FRICTION, FRICTION))

    def _slipped(self, wanted: Array) -> Array:
        """Now and then it pushes along the wrong axis, or the wrong way, until it sees that."""
        if not self._slip_left and self._rng.random() < _SLIP_CHANCE:
            self._slip_left = int(self._rng.integers(*_SLIP_LENGTH))
            self._slip = np.eye(6)[self._rng.integers(3)] * self._rng.choice([-1, 1]) * np.abs(wanted).max()
        if not self._slip_left:
            return wanted
        self._slip_left -= 1
        return self._slip

    def _as_reported(self, stick: Array) -> Array:
        fresh = self._rng.normal(0, _WOBBLE, 6) * np.sqrt(1 - _WOBBLE_MEMORY**2)
        self._wobble = _WOBBLE_MEMORY * self._wobble + fresh
        axes = stick + norm(stick) * self._wobble
        return np.where(np.abs(axes) > _DEAD_ZONE, axes, 0.0).clip(-1, 1)
