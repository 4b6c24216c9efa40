"""Waypoint scripts for robosuite, on ground truth. Each runs as a generator that yields one action a step."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

_STEP, _TURN = 0.05, 0.5  # m and rad, at an action of 1
_OPEN, _CLOSE = -1.0, 1.0
_GRIP_STEPS = 5  # the fingers take that long
_UP = np.array([0.0, 0.0, 1.0])
_DOWNWARDS = Rotation.from_euler("x", np.pi)

_Pose = tuple[NDArray, Rotation]


class _Script(ABC):
    def __init__(self) -> None:
        self._actions = self._run()

    def act(self, observation: dict[str, NDArray]) -> NDArray:
        robot = observation["robot"]
        x, y = robot[3:6], robot[6:9]
        self._position, self._rotation = robot[:3], Rotation.from_matrix(np.column_stack([x, y, np.cross(x, y)]))
        self._objects = [(row[:3], Rotation.from_matrix(row[3:].reshape(3, 3))) for row in observation["objects"]]
        return next(self._actions)

    @abstractmethod
    def _run(self) -> Iterator[NDArray]: ...

    def _towards(self, target: _Pose, grip: float) -> NDArray:
        step, turn = (target[0] - self._position) / _STEP, (target[1] * self._rotation.inv()).as_rotvec() / _TURN
        return np.hstack([step / max(1, np.abs(step).max()), turn / max(1, np.abs(turn).max()), grip])

    def _go(self, target: Callable[[], _Pose], grip: float, within: float) -> Iterator[NDArray]:
        while np.linalg.norm(target()[0] - self._position) > within:
            yield self._towards(target(), grip)

    def _grip(self, target: _Pose, grip: float) -> Iterator[NDArray]:
        for _ in range(_GRIP_STEPS):
            yield self._towards(target, grip)

    def _over_cube(self, height: float) -> _Pose:
        """Pointing down on the first cube, square to those of its sides that need the least turn."""
        position, rotation = self._objects[0]
        squares = (rotation * Rotation.from_euler("z", quarter * np.pi / 2) * _DOWNWARDS for quarter in range(4))
        return position + height * _UP, min(squares, key=lambda square: (square * self._rotation.inv()).magnitude())

    def _pick(self) -> Iterator[NDArray]:
        yield from self._go(lambda: self._over_cube(0.06), _OPEN, within=0.025)
        yield from self._go(lambda: self._over_cube(0.0), _OPEN, within=0.01)
        yield from self._grip(self._over_cube(0.0), _CLOSE)


class Lift(_Script):
    def _run(self) -> Iterator[NDArray]:
        yield from self._pick()
        lifted = self._over_cube(0.1)
        while True:
            yield self._towards(lifted, _CLOSE)


class Stack(_Script):
    def _run(self) -> Iterator[NDArray]:
        yield from self._pick()
        lifted = self._over_cube(0.09)
        yield from self._go(lambda: lifted, _CLOSE, within=0.03)

        def over_base(height: float) -> _Pose:
            """The tool's pose when the held cube's centre is that far above the other's."""
            return self._position + self._objects[1][0] + height * _UP - self._objects[0][0], lifted[1]

        yield from self._go(lambda: over_base(0.08), _CLOSE, within=0.015)
        yield from self._go(lambda: over_base(0.043), _CLOSE, within=0.008)
        released = self._position, lifted[1]
        while True:
            yield self._towards(released, _OPEN)


class Door(_Script):
    """In the latch's frame the lever lies along x, 10 cm before the door, and y points into the door."""

    _GRASP = np.array([0.09, -0.10, 0.0])  # m
    _FACING = Rotation.from_matrix([[0, 1, 0], [0, 0, 1], [1, 0, 0]])  # the fingers above and below the lever
    _SQUARE, _UNLATCHED = 0.15, 1.3  # rad

    def _run(self) -> Iterator[NDArray]:
        # Turning drags the tool aside, and a finger would catch on the lever.
        while (self._at_lever(0.0)[1] * self._rotation.inv()).magnitude() > self._SQUARE:
            yield self._towards(self._at_lever(0.0, back=0.12), _OPEN)
        yield from self._go(lambda: self._at_lever(0.0, back=0.06), _OPEN, within=0.015)
        yield from self._go(lambda: self._at_lever(0.0), _OPEN, within=0.012)
        yield from self._grip(self._at_lever(0.0), _CLOSE)
        while self._lever_angle() < self._UNLATCHED:
            yield self._towards(self._at_lever(self._lever_angle() + 0.5), _CLOSE)
        while True:
            yield self._towards(self._at_lever(self._UNLATCHED + 0.2, back=0.05), _CLOSE)

    def _lever_angle(self) -> float:
        (_, latch), (_, door) = self._objects
        return float((door.inv() * latch).as_rotvec()[1])

    def _at_lever(self, angle: float, back: float = 0.0) -> _Pose:
        (pivot, _), (_, door) = self._objects
        lever = door * Rotation.from_euler("y", angle)
        holds = (lever * self._FACING * Rotation.from_euler("z", half * np.pi) for half in range(2))
        nearest = min(holds, key=lambda hold: (hold * self._rotation.inv()).magnitude())
        return pivot + lever.apply(self._GRASP - [0, back, 0]), nearest
