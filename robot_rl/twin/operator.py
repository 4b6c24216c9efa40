"""A simulated operator with a person's faults: late, noisy, and half as fast as the arm."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from robot_rl.core.pose import Array, Pose, limit_norm
from robot_rl.core.scene import Move, Scene, Truth
from robot_rl.core.spec import ActionScale

_DECISION_SECONDS = 0.1
_DELAY = 3  # decisions between seeing and acting: 0.3 s
_MAX_PUSH = 0.55  # of full deflection, which after friction gives about half the arm's speed
_HAND_NOISE = 0.08  # of full deflection, on every axis
_EYE_NOISE = np.array([5e-4, 5e-4, 5e-4, 0, 0, 0.01])  # m and rad: how far off the goal is judged to be
_EYE_MEMORY = 0.9  # a misjudgement lasts about a second
_PRESS_PAUSE = 6  # decisions between presses of a button: the fingers are seen to move by then

# What the operator has learned of the arm: a push below the friction moves nothing.
FRICTION = np.repeat([0.001, 0.003], 3)  # m, rad of target offset
RESPONSE = 0.6  # share of the offset beyond that, covered in one decision
_SAG = 0.25  # joint friction bends a push down towards the base, by this share
_GAIN = 0.45  # share of the remaining distance to cover in one decision

_MIN_PROGRESS = 0.002  # m
_PATIENCE = 12  # decisions without progress before a takeover
_MAX_SETBACK = 0.012  # m lost since the best point
_TAKEOVER_LENGTH = (10, 20)  # decisions


@dataclass(frozen=True, eq=False)
class Input:
    """What one hand does: the stick's (6,) deflection in base axes, and the gripper's button that is down."""

    axes: Array = field(default_factory=lambda: np.zeros(6))
    grip: str = ""

    def buttons(self) -> list[int]:
        """As `control.teleop` reads them from the simulated operator."""
        return [int(self.grip == name) for name in ("close", "open")]


class SimulatedOperator:
    """Drives a stick for each arm from the twin's ground truth.

    It demonstrates whole episodes, or watches the policy and takes over for a second or two when it sees
    no progress or a wrong direction.
    """

    def __init__(self, scene: Scene, scale: ActionScale, demonstrate: bool) -> None:
        self._scene, self._demonstrate = scene, demonstrate
        self._scale = np.repeat([scale.translation, scale.rotation], 3)
        self._episode: int | None = None
        self._begin(0)

    def attend(self, start_seed: int | None) -> None:
        """Follow the episode with this start, which also fixes the noise. None lets go of the sticks."""
        if start_seed != self._episode:
            self._episode = start_seed
            self._begin(start_seed or 0)

    def _begin(self, seed: int) -> None:
        self._rng = np.random.default_rng([seed, 2])
        arms = range(1 if self._scene.second_base is None else 2)
        self._hands = [self._new_hand(arm) for arm in arms]
        self._inputs = [Input() for _ in arms]
        self._next_decision = -np.inf
        self._seen: deque[Truth] = deque(maxlen=_DELAY + 1)
        self._best, self._waited, self._takeover_left = np.inf, 0, 0

    def _new_hand(self, arm: int) -> "Hand":
        return Hand(self._scene, arm, self._scale, self._rng)

    def inputs(self, look: Callable[[], Truth], now: float) -> list[Input]:
        """One for each arm. Call it at 10 Hz or more; it calls `look` when it wants to see."""
        if self._episode is not None and now >= self._next_decision:
            # A little early, so that jitter in `now` cannot skip a report.
            self._next_decision = now + _DECISION_SECONDS - 0.005
            self._seen.append(look())
            if len(self._seen) > _DELAY:
                in_control = any(hand.mid_stroke for hand in self._hands) or self._in_control(self._seen[0])
                self._inputs = [hand.decide(self._seen[0], in_control) for hand in self._hands]
        return self._inputs

    def _in_control(self, truth: Truth) -> bool:
        if self._demonstrate:
            return True
        if self._takeover_left == 0:
            distance = self._scene.distance(truth)
            self._waited += 1
            if distance < self._best - _MIN_PROGRESS:
                self._best, self._waited = distance, 0
            if self._waited < _PATIENCE and distance < self._best + _MAX_SETBACK:
                return False
            self._best, self._takeover_left = np.inf, int(self._rng.integers(*_TAKEOVER_LENGTH))
        self._takeover_left -= 1
        return True


class Hand:
    """Turns the expert's moves for one arm into pushes, during one episode."""

    def __init__(self, scene: Scene, arm: int, scale: Array, rng: np.random.Generator) -> None:
        self._scene, self._arm, self._scale, self._rng = scene, arm, scale, rng
        base = scene.second_base if arm else None
        self._outward = base.rotation[:2, 0] if base else np.array([1.0, 0.0])
        self._sag = _SAG * self._outward
        self._pushes: deque[Array] = deque([np.zeros(6)] * (_DELAY + 1), maxlen=_DELAY + 1)
        self._stroke: deque[Array] = deque()
        self._before: Pose | None = None
        self._misjudgement = rng.normal(0, _EYE_NOISE)
        self._since_press = _PRESS_PAUSE

    @property
    def mid_stroke(self) -> bool:
        return bool(self._stroke)

    def decide(self, truth: Truth, in_control: bool) -> Input:
        self._since_press += 1
        done = self._act(truth) if in_control else Input()
        self._pushes.append(done.axes)
        self._before = truth.tools[self._arm]
        return done

    def _next_move(self, truth: Truth) -> Move:
        """The expert's, from where the tool seems to be. A stroke is queued, and nothing is asked until it ends."""
        fresh = self._rng.normal(0, _EYE_NOISE) * np.sqrt(1 - _EYE_MEMORY**2)
        self._misjudgement = _EYE_MEMORY * self._misjudgement + fresh
        tool, move = truth.tools[self._arm], Move()
        if not self._stroke:
            move = self._scene.expert(truth, tool.moved(self._unseen_motion(tool) - self._misjudgement), self._arm)
            self._stroke.extend(move.stroke)
        return move

    def _act(self, truth: Truth) -> Input:
        move = self._next_move(truth)
        push = self._stroke.popleft() if self._stroke else self._push(move.way)
        grip = move.grip if self._since_press >= _PRESS_PAUSE else ""
        if grip:
            self._since_press = 0
        return Input((push + self._rng.normal(0, _HAND_NOISE, 6)).clip(-1, 1), grip)

    def _push(self, offset: Array) -> Array:
        wanted = _GAIN * offset
        push = (wanted / RESPONSE + FRICTION * np.tanh(4 * wanted / FRICTION)) / self._scale
        push = np.concatenate([limit_norm(push[:3], _MAX_PUSH), limit_norm(push[3:], _MAX_PUSH)])
        push[:2] -= self._sag * push[2]
        return push

    def _expected_motion(self, pushes: Array) -> Array:
        """How far each of (N, 6) pushes moves the tool in one decision."""
        offsets = pushes * self._scale
        offsets[:, :2] += self._sag * offsets[:, 2:3]
        return RESPONSE * (offsets - offsets.clip(-FRICTION, FRICTION))

    def _unseen_motion(self, tool: Pose) -> Array:
        """How far the pushes of the last 0.3 s should have moved the tool. Without this it overshoots."""
        expected = self._expected_motion(np.array(self._pushes))
        # The oldest push has been seen. Where it and more of the same move nothing, something is in the way.
        seen = self._before.offset_to(tool) if self._before else expected[0]
        blocked = (np.abs(expected[0]) > FRICTION / 2) & (np.abs(seen) < 0.2 * np.abs(expected[0]))
        return np.where(blocked & (expected * expected[0] > 0).all(axis=0), 0.0, expected[1:]).sum(axis=0)
